//! Variables, from the process or the project's `.env`. A guest has only those granted, and no arguments.

use wasmtime_wasi::p2::bindings::cli::environment;

use super::Host;
use crate::call::Access;
use crate::need::Need;
use crate::text;

impl Host {
    /// Every variable that it has. They are handed over at once, so each counts as used.
    pub(super) fn variables(&self) -> Vec<(String, String)> {
        if self.call.access == Access::Describe {
            return Vec::new();
        }
        let granted = &self.entry.grant.env;
        let requested = self.entry.requests().into_iter().flat_map(|requests| &requests.env);
        self.record.withheld(requested.filter(|name| !granted.contains(name)).cloned().map(Need::Env));
        granted.iter().filter_map(|name| Some((name.clone(), self.variable(name)?))).collect()
    }

    pub(super) fn variable(&self, name: &str) -> Option<String> {
        if self.call.access == Access::Describe {
            return None;
        }
        if !self.entry.grant.env.iter().any(|granted| granted == name) {
            self.record.withheld([Need::Env(text::line(name))].into_iter());
            return None;
        }
        self.entry.services.env.get(name).inspect(|_| self.record.used(Need::Env(name.to_owned())))
    }
}

impl environment::Host for Host {
    fn get_environment(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        Ok(self.variables())
    }

    fn get_arguments(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn initial_cwd(&mut self) -> wasmtime::Result<Option<String>> {
        Ok(None)
    }
}
