//! A module's variables, and their first bytes.

use cruller_ir::{Constant, Function, Global, GlobalId, InitialBytes, Op, Space, Type, Value};

use crate::body::{Body, constant_parts};
use crate::reader::Reader;
use crate::tokens::{Cursor, unescape};
use crate::types::{Ty, address_space};
use crate::{Error, Result};

fn is_blank(text: Cursor) -> bool {
    matches!(text.peek().word(), "zeroinitializer" | "undef" | "poison")
}

impl<'a> Reader<'a, '_> {
    fn declare_variable(&mut self, name: &str, definition: Cursor<'a>) -> Result<(GlobalId, Space)> {
        let Some(mut text) = definition.after("global").or(definition.after("constant")) else {
            refuse!("aliases are not supported")
        };
        if definition.has("external") || definition.has("extern_weak") {
            refuse!("`@{name}` is defined in another file, which is not supported");
        }
        let mut qualifier = definition.seek(|token| matches!(token.word(), "addrspace" | "global" | "constant"));
        let declared = self.target.space(address_space(qualifier.get_or_insert_default())?)?;
        let space = match declared {
            Space::Private => refuse!("a private variable outside a function is not supported"),
            Space::Generic => Space::Global,
            other => other,
        };
        let ty = self.ty(&mut text)?;
        ty.check_layout()?;
        let id = self.module.globals.push(Global {
            name: name.into(),
            ty: Type::Ptr(space),
            size: ty.size(),
            align: text.alignment()?.unwrap_or(1).max(ty.align()),
            initializer: (space != Space::Local).then_some(Constant::Zero),
            ..Global::default()
        });
        if space != Space::Local && !is_blank(text) {
            self.uninitialized.push((id, ty, text));
        }
        Ok((id, declared))
    }

    /// Reads the first values of the variables in use, and of those that they point to.
    pub fn initialize_globals(&mut self) -> Result<()> {
        let mut total = 0;
        while let Some((id, ty, text)) = self.uninitialized.pop() {
            let mut contents = InitialBytes::new(ty.size(), &mut total).map_err(|cause| Error::from(cause).on(text))?;
            Body::new(self, Function::default()).spell(&mut contents, 0, &ty, text).map_err(|error| error.on(text))?;
            self.module.globals[id].initializer = Some(contents.finish());
        }
        Ok(())
    }
}

impl<'a> Body<'_, 'a, '_> {
    /// The address of a variable.
    pub fn address(&mut self, name: &'a str) -> Result<Value> {
        let reader = &mut *self.reader;
        let (id, declared) = match (reader.globals.get(name), reader.index.variables.get(name)) {
            (Some(&known), _) => known,
            (_, Some(&definition)) => {
                reader.declare_variable(name, definition).map_err(|error| error.on(definition))?
            }
            _ if reader.index.functions.contains_key(name) => refuse!("pointers to functions are not supported"),
            _ => refuse!("there is no variable `@{name}`"),
        };
        reader.globals.insert(name, (id, declared));
        let address = self.b.floating(Op::Global(id), reader.module[id].ty);
        Ok(self.in_space(address, Type::Ptr(declared)))
    }

    /// Writes the bytes of a constant.
    fn spell(&mut self, contents: &mut InitialBytes, offset: u64, ty: &Ty, mut text: Cursor<'a>) -> Result<()> {
        let room = &mut contents.data[offset as usize..][..ty.size() as usize];
        if is_blank(text) {
            return Ok(());
        } else if text.eat("c") {
            let bytes = unescape(text.take().text);
            if bytes.len() != room.len() {
                refuse!("the string must have {} bytes", room.len());
            }
            room.copy_from_slice(&bytes);
        } else if let Ty::Aggregate(_) = ty {
            for (mut part, index) in constant_parts(ty, &mut text)?.into_iter().zip(0..) {
                let (ty, start) = ty.part(index)?;
                self.reader.ty(&mut part)?;
                self.spell(contents, offset + start, &ty, part)?;
            }
        } else {
            let value = self.value(ty, &mut text)?;
            contents.write(offset, &self.b, value)?;
        }
        Ok(())
    }
}
