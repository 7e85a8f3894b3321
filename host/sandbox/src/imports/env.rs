//! Variables, from the process or the project's `.env`. A guest has only those granted, and no arguments.

use wasmtime_wasi::p2::bindings::cli::environment;

use super::Host;
use crate::call::Access;
use crate::need::Need;

impl environment::Host for Host {
    /// WASI hands over all variables at once, so each counts as used.
    fn get_environment(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        if self.call.access == Access::Describe {
            return Ok(Vec::new());
        }
        let entry = &self.entry;
        let granted = &entry.grant.env;
        let requested = entry.requests().into_iter().flat_map(|requests| &requests.env);
        self.record.withheld(requested.filter(|name| !granted.contains(name)).cloned().map(Need::Env));
        let variables = granted.iter().filter_map(|name| {
            let value = entry.services.env.get(name)?;
            self.record.used(Need::Env(name.clone()));
            Some((name.clone(), value))
        });
        Ok(variables.collect())
    }

    fn get_arguments(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn initial_cwd(&mut self) -> wasmtime::Result<Option<String>> {
        Ok(None)
    }
}
