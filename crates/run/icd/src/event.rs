//! Events, user events, callbacks and profiling.

use runtime::{Error, Stage};

use crate::boundary::*;
use crate::context::Context;
use crate::queue::Queue;

const STAGES: [(cl_int, Stage); 3] =
    [(CL_SUBMITTED, Stage::Submitted), (CL_RUNNING, Stage::Running), (CL_COMPLETE, Stage::Finished)];

pub type Event = Object<EventState>;

pub struct EventState {
    pub inner: Arc<runtime::Event>,
    pub context: Arc<Context>,
    /// A user event has none.
    queue: Option<Arc<Queue>>,
    ty: cl_command_type,
}

impl Kind for EventState {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    pub fn of_command(queue: &Queue, ty: cl_command_type, inner: Arc<runtime::Event>) -> Arc<Event> {
        Object::new(EventState { inner, context: queue.context.clone(), queue: Some(queue.share()), ty })
    }
}

fn status_code(status: runtime::Result<Stage>) -> cl_int {
    status.map_or_else(|error| Code::from(error).0, |stage| STAGES[stage as usize].0)
}

type ReportStatus = unsafe extern "C" fn(cl_event, cl_int, *mut c_void);

api!(
    fn clCreateUserEvent(context: &Context) -> Created<Event> {
        let inner = runtime::Event::pending();
        Ok(Object::new(EventState { inner, context: context.share(), queue: None, ty: CL_COMMAND_USER }))
    }

    fn clSetUserEventStatus(event: &Event, status: cl_int) -> Result<()> {
        require(event.queue.is_none(), CL_INVALID_EVENT)?;
        require(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
        // A callback may release the application's last reference.
        let inner = event.inner.clone();
        Ok(inner.finish(if status == CL_COMPLETE { Ok(()) } else { Err(Error::Cancelled(status)) })?)
    }

    fn clWaitForEvents(events: List<&Event>) -> Result<()> {
        let first = events.first().ok_or(Code(CL_INVALID_VALUE))?;
        events.iter().try_for_each(|event| first.context.check_same(&event.context))?;
        let failures = events.iter().filter(|event| event.inner.wait().is_err()).count();
        require(failures == 0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    fn clSetEventCallback(event: &Event, status: cl_int, report: Callback<ReportStatus>) -> Result<()> {
        let &(_, stage) = STAGES.iter().find(|(code, _)| *code == status).ok_or(Code(CL_INVALID_VALUE))?;
        let (report, kept) = (report.required()?, event.share());
        event.inner.clone().on(stage, move |outcome| {
            // SAFETY: the application gave this function for this very purpose.
            report.with(|report, data| unsafe { report(kept.handle(), status_code(outcome.map(|()| stage)), data) });
        });
        Ok(())
    }

    fn clGetEventInfo(event: &Event, name: cl_event_info, reply: Reply) -> Result<()> {
        match name {
            CL_EVENT_COMMAND_QUEUE => reply.optional_handle(event.queue.as_deref()),
            CL_EVENT_CONTEXT => reply.handle(&event.context),
            CL_EVENT_COMMAND_TYPE => reply.uint(event.ty),
            CL_EVENT_COMMAND_EXECUTION_STATUS => reply.int(status_code(event.inner.status())),
            CL_EVENT_REFERENCE_COUNT => reply.uint(event.reference_count()),
            _ => Reply::UNKNOWN,
        }
    }

    fn clGetEventProfilingInfo(event: &Event, name: cl_profiling_info, reply: Reply) -> Result<()> {
        let times = event.inner.times().ok_or(Code(CL_PROFILING_INFO_NOT_AVAILABLE))?;
        match name {
            CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => reply.ulong(times.enqueued),
            CL_PROFILING_COMMAND_START => reply.ulong(times.started),
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => reply.ulong(times.ended),
            _ => Reply::UNKNOWN,
        }
    }
);
