//! The API's OpenAPI document. The end-to-end tests check every reply that they get against it.

use std::path::Path;

use axum::Json;
use reigner_core::yaml;
use serde_json::Value;

use crate::problem::Problem;

pub(super) async fn document() -> Result<Json<Value>, Problem> {
    let document = yaml::parse::<Value>(include_str!("openapi.yaml"), Path::new("openapi.yaml"));
    let mut document = document.map_err(Problem::internal)?;
    document["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    Ok(Json(document))
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn it_has_each_route_and_no_other() {
        let document = super::document().await.ok().unwrap();
        let described: Vec<_> = document["paths"].as_object().unwrap().keys().cloned().collect();
        let routed: Vec<_> = ["/health"]
            .into_iter()
            .chain(crate::http::api().map(|(path, _)| path))
            .map(|path| path.replace('*', ""))
            .collect();
        assert_eq!(described, routed);
    }
}
