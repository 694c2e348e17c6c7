//! The services that a cluster runs.

macro_rules! services {
    ($($variant:ident = $name:literal,)+) => {
        /// A service that `turnlog serve` runs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Service {
            $(#[doc = concat!("`turnlog serve ", $name, "`.")] $variant,)+
        }

        impl Service {
            /// All services.
            pub const ALL: &[Service] = &[$(Service::$variant),+];

            /// The name that `turnlog serve` takes.
            pub fn name(self) -> &'static str {
                match self { $(Service::$variant => $name,)+ }
            }
        }
    };
}

services! {
    Ingest = "ingest",
    Reducer = "reducer",
    Projector = "projector",
    AgentRunner = "agent-runner",
}
