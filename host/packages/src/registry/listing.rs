//! A registry's own lists, which come in pages: its repositories, and a repository's tags.

use reqwest::Response;
use reqwest::header::{ACCEPT, LINK};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::connection::Connection;
use super::request_error::RequestError;
use super::transport::read;
use super::{Registry, pull_scope};
use crate::{Error, Prefix, Reference, Result};

const MAX_PAGES: usize = 1000;
/// For all the pages of one list.
const MAX_LIST_BYTES: u64 = 32 << 20;
const JSON: &str = "application/json";

#[derive(Deserialize)]
struct Catalog {
    #[serde(deserialize_with = "Option::deserialize")]
    repositories: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Tags {
    #[serde(deserialize_with = "Option::deserialize")]
    tags: Option<Vec<String>>,
}

impl Registry {
    /// The repositories whose names start with `prefix`, sorted, each at its `latest` tag.
    pub async fn repositories(&self, prefix: &Prefix) -> Result<Vec<Reference>> {
        let whole = prefix.placeholder();
        let connection = self.connection(&whole).await?;
        let pages = connection.pages::<Catalog>("registry:catalog:*", "_catalog", JSON).await;
        let pages = pages.map_err(|error| {
            let cause = match error {
                RequestError::Missing => "it has no catalog".to_owned(),
                RequestError::Refused => {
                    "it has no catalog, or shows it only to another login. `docker login` may help".to_owned()
                }
                RequestError::Rejected(cause) => cause,
                other => return connection.explain(&whole, other),
            };
            Error::NoCatalog { registry: prefix.registry().to_owned(), cause }
        })?;
        let names = pages.into_iter().flat_map(|page| page.repositories.unwrap_or_default());
        let mut found: Vec<_> = names.filter_map(|name| prefix.admit(&name)).collect();
        found.sort();
        found.dedup();
        Ok(found)
    }

    /// The tags of the reference's repository, without those that hold signatures. `None` if the registry says that
    /// there is no such list, as it does for a repository whose packages were all deleted.
    pub async fn tags(&self, reference: &Reference) -> Result<Option<Vec<String>>> {
        let connection = self.connection(reference).await?;
        let path = format!("{}/tags/list", reference.repository());
        let pages = match connection.pages::<Tags>(&pull_scope(reference), &path, JSON).await {
            Ok(pages) => pages,
            Err(RequestError::Missing) => return Ok(None),
            Err(RequestError::Rejected(cause)) => {
                return Err(Error::NoTags { name: reference.name(), cause });
            }
            Err(other) => return Err(connection.explain(reference, other)),
        };
        let mut tags: Vec<_> = pages.into_iter().flat_map(|page| page.tags.unwrap_or_default()).collect();
        tags.retain(|tag| !tag.starts_with("sha256-") && reference.with_tag(tag).is_ok());
        tags.sort();
        tags.dedup();
        Ok(Some(tags))
    }
}

impl Connection {
    /// Every page of the list at `path`. [`RequestError::Rejected`] if what the registry sends is not such a list.
    pub(super) async fn pages<T: DeserializeOwned>(
        &self,
        scope: &str,
        path: &str,
        media_type: &str,
    ) -> Result<Vec<T>, RequestError> {
        let mut pages = Vec::new();
        let mut room = MAX_LIST_BYTES;
        let mut next = Some(self.url(path));
        while let Some(url) = next {
            if pages.len() == MAX_PAGES {
                return Err(RequestError::Failed(format!("its list has more than {MAX_PAGES} pages")));
            }
            let response = self.call(scope, self.client.get(url.clone()).header(ACCEPT, media_type)).await?;
            next = next_page(&response).map(|link| url.join(link)).transpose()?;
            if next.as_ref().is_some_and(|next: &Url| next.origin() != url.origin() || *next == url) {
                return Err(RequestError::Failed(
                    "its list does not continue at a new page of its own".into(),
                ));
            }
            let bytes = read(response, room).await?;
            room -= bytes.len() as u64;
            let page = serde_json::from_slice(&bytes);
            pages.push(page.map_err(|_| RequestError::Rejected("its answer is not a list".into()))?);
        }
        Ok(pages)
    }
}

/// From a header such as `Link: </v2/_catalog?last=b>; rel="next"`.
fn next_page(response: &Response) -> Option<&str> {
    let headers = response.headers().get_all(LINK).iter().filter_map(|header| header.to_str().ok());
    let mut links = headers.flat_map(|header| header.split('<')).filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.contains("next")).map(|(target, _)| target)
}
