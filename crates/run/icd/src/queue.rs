//! Command queues, and the one way in which every command joins one.

use runtime::{Command, QueueOptions};

use crate::boundary::*;
use crate::context::Context;
use crate::device::{Device, QUEUE_PROPERTIES};
use crate::event::Event;

pub type Queue = Object<QueueState>;

pub struct QueueState {
    pub inner: runtime::Queue,
    pub context: Arc<Context>,
    device: Arc<Device>,
    properties: Properties<cl_queue_properties>,
}

impl Kind for QueueState {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

/// A command's place among others: the events that it waits for, and where its own event goes.
pub struct Order<'a> {
    pub after: List<&'a Event>,
    pub event: Out<cl_event>,
    is_blocking: bool,
}

impl<'a> Order<'a> {
    pub fn new(after: List<&'a Event>, event: Out<cl_event>) -> Self {
        Order { after, event, is_blocking: false }
    }

    /// Makes the call that enqueues the command wait for it, or not.
    pub fn blocking(self, is_blocking: bool) -> Self {
        Order { is_blocking, ..self }
    }
}

impl FromC for Order<'_> {
    type Raw = (cl_uint, *const cl_event, *mut cl_event);

    #[inline]
    unsafe fn from_c((count, after, event): Self::Raw) -> Result<Self> {
        // SAFETY: the caller promises the same.
        let (after, event) = unsafe { (List::from_c((count, after)), Out::from_c(event)?) };
        Ok(Order::new(after.map_err(|_| Code(CL_INVALID_EVENT_WAIT_LIST))?, event))
    }
}

impl Queue {
    fn create(
        context: &Context,
        device: &Device,
        bits: cl_command_queue_properties,
        properties: Properties<cl_queue_properties>,
    ) -> Created<Queue> {
        require(bits & !(QUEUE_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT) == 0, CL_INVALID_VALUE)?;
        require(bits & !QUEUE_PROPERTIES == 0, CL_INVALID_QUEUE_PROPERTIES)?;
        let inner = runtime::Queue::new(&context.inner, device.0, options(bits))?;
        Ok(Object::new(QueueState { inner, context: context.share(), device: device.share(), properties }))
    }

    fn bits(&self) -> cl_command_queue_properties {
        let QueueOptions { out_of_order, profiling } = self.inner.options();
        u64::from(out_of_order) * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
            + u64::from(profiling) * CL_QUEUE_PROFILING_ENABLE
    }

    pub fn enqueue(&self, ty: cl_command_type, command: Command, order: Order) -> Result<()> {
        let mut after = List::new();
        for event in &order.after {
            self.context.check_same(&event.context)?;
            after.push(event.inner.clone());
        }
        let command = command.awaited(order.is_blocking);
        let event = match order.event.is_wanted() {
            true => Some(self.inner.enqueue(command, &after)?),
            false => self.inner.submit(command, &after)?,
        };
        let Some(event) = event else { return Ok(()) };
        if order.is_blocking {
            event.wait()?;
        }
        if order.event.is_wanted() {
            order.event.set(Event::of_command(self, ty, event).into_handle());
        }
        Ok(())
    }
}

fn options(bits: cl_command_queue_properties) -> QueueOptions {
    QueueOptions {
        out_of_order: bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        profiling: bits & CL_QUEUE_PROFILING_ENABLE != 0,
    }
}

api!(
    fn clCreateCommandQueue(context: &Context, device: &Device, bits: cl_command_queue_properties) -> Created<Queue> {
        Queue::create(context, device, bits, Properties::default())
    }

    fn clCreateCommandQueueWithProperties(
        context: &Context,
        device: &Device,
        properties: Properties<cl_queue_properties>,
    ) -> Created<Queue> {
        let [bits, size] = properties.values([CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()], CL_INVALID_VALUE)?;
        let queue = Queue::create(context, device, bits.unwrap_or(0), properties)?;
        require(size.is_none(), CL_INVALID_VALUE).map(|()| queue)
    }

    fn clGetCommandQueueInfo(queue: &Queue, name: cl_command_queue_info, reply: Reply) -> Result<()> {
        match name {
            CL_QUEUE_CONTEXT => reply.handle(&queue.context),
            CL_QUEUE_DEVICE => reply.handle(&queue.device),
            CL_QUEUE_REFERENCE_COUNT => reply.uint(queue.reference_count()),
            CL_QUEUE_PROPERTIES => reply.ulong(queue.bits()),
            CL_QUEUE_PROPERTIES_ARRAY => reply.array(queue.properties.as_given()),
            CL_QUEUE_DEVICE_DEFAULT => reply.optional_handle(None::<&Queue>),
            CL_QUEUE_SIZE => Err(Code(CL_INVALID_COMMAND_QUEUE)),
            _ => Reply::UNKNOWN,
        }
    }

    fn clSetCommandQueueProperty(
        queue: &Queue,
        bits: cl_command_queue_properties,
        enable: bool,
        old: Out<cl_command_queue_properties>,
    ) -> Result<()> {
        require(bits & !QUEUE_PROPERTIES == 0, CL_INVALID_VALUE)?;
        let before = queue.bits();
        old.set(before);
        queue.inner.set_options(options(if enable { before | bits } else { before & !bits }));
        Ok(())
    }

    /// A command starts as soon as it can, unasked.
    fn clFlush(_queue: &Queue) -> Result<()> {
        Ok(())
    }

    fn clFinish(queue: &Queue) -> Result<()> {
        Ok(queue.inner.finish()?)
    }

    fn clEnqueueMarkerWithWaitList(queue: &Queue, order: Order) -> Result<()> {
        queue.enqueue(CL_COMMAND_MARKER, Command::marker(), order)
    }

    fn clEnqueueBarrierWithWaitList(queue: &Queue, order: Order) -> Result<()> {
        queue.enqueue(CL_COMMAND_BARRIER, Command::barrier(), order)
    }

    fn clEnqueueMarker(queue: &Queue, event: Out<cl_event>) -> Result<()> {
        require(event.is_wanted(), CL_INVALID_VALUE)?;
        clEnqueueMarkerWithWaitList(queue, Order::new(List::new(), event))
    }

    fn clEnqueueBarrier(queue: &Queue) -> Result<()> {
        clEnqueueBarrierWithWaitList(queue, Order::new(List::new(), Out::UNWANTED))
    }

    fn clEnqueueWaitForEvents(queue: &Queue, events: List<&Event>) -> Result<()> {
        require(!events.is_empty(), CL_INVALID_VALUE)?;
        clEnqueueBarrierWithWaitList(queue, Order::new(events, Out::UNWANTED))
    }
);
