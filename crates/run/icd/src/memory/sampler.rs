//! Samplers.

use runtime::{Addressing, Filter};

use crate::boundary::*;
use crate::context::Context;

const ADDRESSING: [(cl_addressing_mode, Addressing); 5] = [
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
];
const FILTERS: [(cl_filter_mode, Filter); 2] =
    [(CL_FILTER_NEAREST, Filter::Nearest), (CL_FILTER_LINEAR, Filter::Linear)];

pub type Sampler = Object<SamplerState>;

pub struct SamplerState {
    pub inner: runtime::Sampler,
    context: Arc<Context>,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Properties<cl_sampler_properties>,
}

impl Kind for SamplerState {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

impl Sampler {
    fn create(
        context: &Context,
        [normalized, addressing, filter]: [u64; 3],
        properties: Properties<cl_sampler_properties>,
    ) -> Created<Sampler> {
        let (_, normalized) = look_up(&[(CL_FALSE, false), (CL_TRUE, true)], normalized)?;
        let (addressing, filter) = (look_up(&ADDRESSING, addressing)?, look_up(&FILTERS, filter)?);
        let inner = runtime::Sampler { normalized, addressing: addressing.1, filter: filter.1 };
        let context = context.share();
        Ok(Object::new(SamplerState { inner, context, addressing: addressing.0, filter: filter.0, properties }))
    }
}

fn look_up<T: Copy>(table: &[(cl_uint, T)], code: u64) -> Result<(cl_uint, T)> {
    table.iter().copied().find(|&(known, _)| u64::from(known) == code).ok_or(Code(CL_INVALID_VALUE))
}

api!(
    fn clCreateSampler(
        context: &Context,
        normalized: bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> Created<Sampler> {
        Sampler::create(context, [normalized.into(), addressing.into(), filter.into()], Properties::default())
    }

    fn clCreateSamplerWithProperties(
        context: &Context,
        properties: Properties<cl_sampler_properties>,
    ) -> Created<Sampler> {
        let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        let defaults = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
        let given = properties.values(names.map(u64::from), CL_INVALID_VALUE)?;
        Sampler::create(
            context,
            std::array::from_fn(|index| given[index].unwrap_or(defaults[index].into())),
            properties,
        )
    }

    fn clGetSamplerInfo(sampler: &Sampler, name: cl_sampler_info, reply: Reply) -> Result<()> {
        match name {
            CL_SAMPLER_REFERENCE_COUNT => reply.uint(sampler.reference_count()),
            CL_SAMPLER_CONTEXT => reply.handle(&sampler.context),
            CL_SAMPLER_NORMALIZED_COORDS => reply.bool(sampler.inner.normalized),
            CL_SAMPLER_ADDRESSING_MODE => reply.uint(sampler.addressing),
            CL_SAMPLER_FILTER_MODE => reply.uint(sampler.filter),
            CL_SAMPLER_PROPERTIES => reply.array(sampler.properties.as_given()),
            _ => Reply::UNKNOWN,
        }
    }
);
