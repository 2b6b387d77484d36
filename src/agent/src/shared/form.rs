/// Declares another name for a module, with the same parameters and result. `run` is its way to that code.
macro_rules! form {
    (
        $(#[doc = $doc:literal])+
        name: $name:literal,
        of: $base:ident,
        $(rules: $rules:expr,)?
        run: $run:expr $(,)?
    ) => {
        $(#[doc = $doc])+
        pub static SCHEMA: crate::schema::Module = crate::schema::Module {
            name: $name,
            doc: crate::__declare!(doc $($doc)+),
            $(rules: $rules,)?
            ..super::$base::SCHEMA
        };

        #[derive(Default)]
        pub struct Args(super::$base::Args);

        #[cfg(feature = "host")]
        impl crate::host::FromWire for Args {
            fn read(&mut self, context: &crate::host::Context, value: serde_json::Value) -> crate::host::Result<()> {
                crate::host::FromWire::read(&mut self.0, context, value)
            }
        }

        #[cfg(feature = "host")]
        impl crate::host::Params for Args {
            type Result = <super::$base::Args as crate::host::Params>::Result;
        }

        #[cfg(feature = "host")]
        impl crate::host::Run for Args {
            fn run(self, context: &crate::host::Context) -> crate::host::Result<crate::host::Done<Self::Result>> {
                let run: fn(super::$base::Args, &crate::host::Context) -> _ = $run;
                run(self.0, context)
            }
        }
    };
}

pub(crate) use form;
