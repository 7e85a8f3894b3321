//! Sends a request through `wasi:http`.

use http::Uri;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingResponse, Method, OutgoingBody, OutgoingRequest, Scheme, http_error_code,
};
use wasip2::io::streams::StreamError;

use super::{Request, Response};
use crate::{Failure, Result};

/// The most that one blocking write may take.
const WRITE_BYTES: usize = 4096;
const READ_BYTES: u64 = 64 << 10;

pub fn send(uri: &Uri, request: Request) -> Result<Response> {
    exchange(describe(uri, &request)?, &request.body).map_err(|code| {
        let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
        let (scheme, host) = (uri.scheme_str().unwrap_or_default(), uri.host().unwrap_or_default());
        failure(&format!("{} {scheme}://{host}{port}", request.method), code)
    })
}

fn describe(uri: &Uri, request: &Request) -> Result<OutgoingRequest> {
    let invalid = |what: &str| Failure::InvalidInput(format!("the request's {what} is not allowed in HTTP"));
    let headers = Fields::new();
    for (name, value) in &request.headers {
        headers.append(name, value.as_bytes()).map_err(|_| invalid(&format!("header `{name}`")))?;
    }
    // Without a length the body is chunked, which some servers refuse.
    if !request.body.is_empty() || matches!(&*request.method, "POST" | "PUT" | "PATCH") {
        let length = request.body.len().to_string().into_bytes();
        headers.set("content-length", &[length]).map_err(|_| invalid("length"))?;
    }
    let method = match &*request.method {
        "GET" => Method::Get,
        "HEAD" => Method::Head,
        "POST" => Method::Post,
        "PUT" => Method::Put,
        "PATCH" => Method::Patch,
        "DELETE" => Method::Delete,
        "OPTIONS" => Method::Options,
        other => Method::Other(other.to_owned()),
    };
    let scheme = if uri.scheme_str() == Some("http") { Scheme::Http } else { Scheme::Https };
    let path = uri.query().map_or(uri.path().to_owned(), |query| format!("{}?{query}", uri.path()));

    let outgoing = OutgoingRequest::new(headers);
    outgoing.set_method(&method).map_err(|()| invalid("method"))?;
    outgoing.set_scheme(Some(&scheme)).map_err(|()| invalid("scheme"))?;
    outgoing.set_authority(uri.authority().map(|host| host.as_str())).map_err(|()| invalid("host"))?;
    outgoing.set_path_with_query(Some(&path)).map_err(|()| invalid("path"))?;
    Ok(outgoing)
}

fn exchange(request: OutgoingRequest, bytes: &[u8]) -> Result<Response, ErrorCode> {
    let body = request.body().map_err(taken)?;
    let pending = outgoing_handler::handle(request, None)?;
    // A refusal or an early answer closes the stream. The response then says why, and the write does not.
    let _ = write(body, bytes);
    pending.subscribe().block();
    read(&pending.get().ok_or(()).flatten().map_err(taken)??)
}

fn write(body: OutgoingBody, bytes: &[u8]) -> Result<(), ErrorCode> {
    let stream = body.write().map_err(taken)?;
    bytes.chunks(WRITE_BYTES).try_for_each(|chunk| stream.blocking_write_and_flush(chunk)).map_err(broken)?;
    drop(stream);
    OutgoingBody::finish(body, None)
}

fn read(response: &IncomingResponse) -> Result<Response, ErrorCode> {
    let text = |(name, value): (String, Vec<u8>)| (name, String::from_utf8_lossy(&value).into_owned());
    let headers = response.headers().entries().into_iter().map(text).collect();
    let incoming = response.consume().map_err(taken)?;
    let stream = incoming.stream().map_err(taken)?;
    let mut body = Vec::new();
    loop {
        match stream.blocking_read(READ_BYTES) {
            Ok(chunk) => body.extend(chunk),
            Err(StreamError::Closed) => return Ok(Response { status: response.status(), headers, body }),
            Err(error) => return Err(broken(error)),
        }
    }
}

fn taken((): ()) -> ErrorCode {
    ErrorCode::InternalError(Some("the host did not hand over a part of the exchange".to_owned()))
}

fn broken(error: StreamError) -> ErrorCode {
    match error {
        StreamError::LastOperationFailed(error) => {
            http_error_code(&error).unwrap_or_else(|| ErrorCode::InternalError(Some(error.to_debug_string())))
        }
        StreamError::Closed => ErrorCode::ConnectionTerminated,
    }
}

fn failure(request: &str, code: ErrorCode) -> Failure {
    use ErrorCode::*;
    let transient = |cause: &str| Failure::Transient(format!("{request} failed: {cause}"));
    let failed = |cause: &str| Failure::Failed(format!("{request} failed: {cause}"));
    match code {
        HttpRequestDenied | DestinationIpProhibited => {
            Failure::Denied(format!("{request} is not allowed by the plugin's `http` grant"))
        }
        DnsTimeout | DnsError(_) | DestinationNotFound => transient("the name did not resolve"),
        ConnectionRefused | DestinationUnavailable | DestinationIpUnroutable | ConnectionLimitReached => {
            transient("no connection could be made")
        }
        ConnectionTimeout | ConnectionReadTimeout | ConnectionWriteTimeout | HttpResponseTimeout => {
            transient("it timed out")
        }
        ConnectionTerminated | HttpResponseIncomplete => transient("the connection closed early"),
        TlsCertificateError => failed("the server's certificate is not trusted"),
        HttpRequestBodySize(_) => failed("the request's body is too large"),
        HttpResponseBodySize(_) => failed("the response's body is too large"),
        InternalError(Some(cause)) => failed(&cause),
        other => failed(&format!("{other:?}")),
    }
}
