//! Runs a compute shader on Mesa's Vulkan driver for CPUs. What it makes lives as long as the test's process.

use std::io::Cursor;

use ash::vk;

pub struct Lavapipe {
    device: ash::Device,
    /// Keeps the loader's library open.
    _entry: ash::Entry,
}

impl Lavapipe {
    pub fn open() -> Self {
        // SAFETY: the loader's start-up code is trusted, and each call gets handles that an earlier one made.
        unsafe {
            let entry = ash::Entry::load().expect("the Vulkan loader is installed");
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None).unwrap();
            let is_cpu =
                |&it: &_| instance.get_physical_device_properties(it).device_type == vk::PhysicalDeviceType::CPU;
            let physical =
                instance.enumerate_physical_devices().unwrap().into_iter().find(is_cpu).expect("lavapipe is installed");
            let (queues, features) = (
                [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])],
                instance.get_physical_device_features(physical),
            );
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
            Self { device: instance.create_device(physical, &info, None).unwrap(), _entry: entry }
        }
    }

    /// Runs one group on a storage buffer at binding 0, and gives the buffer's words afterwards.
    pub fn run(&self, module: &[u8], input: &[u32]) -> Vec<u32> {
        let (device, size, kind) = (&self.device, size_of_val(input) as u64, vk::DescriptorType::STORAGE_BUFFER);
        let code = ash::util::read_spv(&mut Cursor::new(module)).unwrap();
        // SAFETY: lavapipe's first queue family computes, and its first memory type is coherent and visible to the
        // host. The mapping is as long as `input`, and is not touched while the queue is busy.
        unsafe {
            let buffer = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
            let buffer = device.create_buffer(&buffer, None).unwrap();
            let memory =
                vk::MemoryAllocateInfo::default().allocation_size(device.get_buffer_memory_requirements(buffer).size);
            let memory = device.allocate_memory(&memory, None).unwrap();
            device.bind_buffer_memory(buffer, memory, 0).unwrap();
            let mapped: *mut u32 = device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty()).unwrap().cast();
            mapped.copy_from(input.as_ptr(), input.len());

            let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(kind).descriptor_count(1);
            let bindings = [binding.stage_flags(vk::ShaderStageFlags::COMPUTE)];
            let set_layouts = [device
                .create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None)
                .unwrap()];
            let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 1 }];
            let pool = device
                .create_descriptor_pool(&vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes), None)
                .unwrap();
            let sets = device
                .allocate_descriptor_sets(
                    &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts),
                )
                .unwrap();
            let whole = [vk::DescriptorBufferInfo { buffer, offset: 0, range: size }];
            device.update_descriptor_sets(
                &[vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(kind).buffer_info(&whole)],
                &[],
            );

            let layout = device
                .create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts), None)
                .unwrap();
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None).unwrap();
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            let pipelines = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
            let pipeline = device
                .create_compute_pipelines(vk::PipelineCache::null(), &pipelines, None)
                .map_err(|it| it.1)
                .unwrap()[0];

            let pool = device.create_command_pool(&vk::CommandPoolCreateInfo::default(), None).unwrap();
            let commands = device
                .allocate_command_buffers(
                    &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
                )
                .unwrap();
            device.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default()).unwrap();
            device.cmd_bind_pipeline(commands[0], vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_bind_descriptor_sets(commands[0], vk::PipelineBindPoint::COMPUTE, layout, 0, &sets, &[]);
            device.cmd_dispatch(commands[0], 1, 1, 1);
            device.end_command_buffer(commands[0]).unwrap();
            let queue = device.get_device_queue(0, 0);
            device
                .queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())
                .unwrap();
            device.queue_wait_idle(queue).unwrap();
            std::slice::from_raw_parts(mapped, input.len()).to_vec()
        }
    }
}
