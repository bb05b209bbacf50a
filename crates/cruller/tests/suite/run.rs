//! Running kernels on numbers and files.

use std::fs;
use std::path::Path;

use crate::Folder;

#[test]
fn numbers_go_in_and_out() {
    let (out, err) = Folder::new().cruller("run k.cl --kernel scale print=1,2.5,-3 -2", 0);
    assert_eq!(out, "-2.0 -5.0 6.0\n");
    assert!(err.starts_with("scale: built in "), "{err}");
}

#[test]
fn files_keep_their_shape_and_contents() {
    let folder = Folder::new();
    folder.cruller("run k.cl --kernel ramp a=b.npy=2x2 0,0,0.5", 0);
    let (rows, _) = folder.cruller("run k.cl --kernel triples print=a=b.npy", 0);
    assert_eq!(rows, "0.0,0.0,0.5 1.0,0.0,0.5\n0.0,1.0,0.5 1.0,1.0,0.5\n");
    folder.cruller("run k.cl --kernel triples a.png=a=b.npy", 0);
    let (pixels, _) = folder.cruller("run k.cl --kernel bytes print=a.png", 0);
    assert_eq!(pixels, "0,0,128,255 255,0,128,255\n0,255,128,255 255,255,128,255\n");
    // A kernel of one dimension covers an array of three.
    let (scaled, _) = folder.cruller("run k.cl --kernel scale print=a=b.npy 2", 0);
    assert_eq!(scaled.lines().last(), Some("2.0 2.0 1.0"));
}

#[test]
fn a_wrong_argument_is_named_and_nothing_is_written() {
    let folder = Folder::new();
    folder.cruller("run k.cl --kernel scale floats.npy=4 1", 0);
    folder.write("cut.npy", &folder.read("floats.npy")[..130]);
    for (words, status, complaint) in [
        ("out.npy=4 1", 2, "name one kernel with --kernel"),
        ("--kernel scale out.npy=4", 2, "scale(float* x, float by) takes 2 arguments, not 1"),
        ("--kernel scale out.npy=4 two", 2, "`two` for `by`: `two` is no `float`"),
        ("--kernel scale out.png=4 1", 2, "needs a width and a height"),
        ("--kernel scale out.npy=cut.npy 1", 1, "for `x`: the file ends before its array does"),
        ("--kernel pick out.npy=1 4 2000000000,", 1, "reached outside its buffers"),
        ("--kernel scale out.npy=4 1 --device gpu", 2, "this machine has cpu, "),
        ("--kernel pick out.npy=4 floats.npy 4", 1, "takes `int`; save it with `.astype(numpy.int32)`"),
        ("--kernel pick out.npy=1 4 9, --device reference", 1, "k.cl:4: work-item (0, 0, 0)"),
    ] {
        let (_, err) = folder.cruller(&format!("run k.cl {words}"), status);
        assert!(err.contains(complaint), "{words}: {err}");
        assert!(!folder.path("out.npy").exists());
    }
}

#[test]
fn the_examples_run_as_their_comments_say() {
    let (folder, root) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    for name in ["examples/mandelbrot.cl", "examples/edges.cl"] {
        let source = fs::read_to_string(root.join(name)).unwrap();
        folder.write(name, &source);
        let words = source.lines().find_map(|line| line.strip_prefix("//     cruller ")).unwrap();
        folder.cruller(&words.replace("1200x800", "30x20"), 0);
    }
    let (pixels, _) = folder.cruller("run k.cl --kernel bytes print=edges.png", 0);
    assert!(pixels.split_whitespace().collect::<std::collections::BTreeSet<_>>().len() > 100, "{pixels}");
}

#[test]
fn an_array_is_read_in_any_order_of_axes_and_bytes() {
    let folder = Folder::new();
    let header = "{'descr': '>f4', 'fortran_order': True, 'shape': (3, 2), }\n";
    let data = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(f32::to_be_bytes);
    let length = (header.len() as u16).to_le_bytes();
    folder.write("in.npy", [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data.as_flattened()].concat());
    assert_eq!(folder.cruller("run k.cl --kernel scale print=in.npy 1", 0).0, "0.0 3.0\n1.0 4.0\n2.0 5.0\n");
}

#[test]
fn grey_and_colour_pictures_convert_to_each_other() {
    let folder = Folder::new();
    folder.cruller("run k.cl --kernel ramp colour.png=2x1 0,1,0", 0);
    folder.cruller("run k.cl --kernel scale grey.png=colour.png 1", 0);
    let (pixels, _) = folder.cruller("run k.cl --kernel bytes print=grey.png", 0);
    assert_eq!(pixels, "150,150,150,255 226,226,226,255\n");
}
