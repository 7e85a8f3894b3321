//! The `hooks` export.

use self::exports::reigner::plugin::hooks::{Failure, Guest};
use super::{Export, enter, lower_failure};
use crate::{Hooks, hook};

super::world!("hook-plugin");

impl<T: Hooks> Guest for Export<T> {
    fn subscriptions() -> Result<Vec<String>, Failure> {
        T::check_config().map_err(lower_failure)?;
        Ok(T::POINTS.iter().map(|&point| point.to_owned()).collect())
    }

    fn handle(point: String, payload: String, context: String) -> Result<Option<String>, Failure> {
        let reply = enter(&context).and_then(|()| hook::handle::<T>(&point, &payload));
        Ok(reply.map_err(lower_failure)?.map(|reply| reply.to_string()))
    }
}
