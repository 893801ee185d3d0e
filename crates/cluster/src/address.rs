//! Addresses as users write them.

use std::net::Ipv6Addr;

use everyrun_core::Diagnostic;

/// Splits `HOST:PORT`, `[IPV6]:PORT`, `:PORT` or `PORT`. No host means loopback.
pub(crate) fn split(address: &str) -> Result<(&str, u16), Diagnostic> {
    let (host, port) = address.trim().rsplit_once(':').unwrap_or(("", address.trim()));
    let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(inner) => inner.parse::<Ipv6Addr>().is_ok().then_some(inner),
        None if host.is_empty() => Some("127.0.0.1"),
        None => (host.len() <= 255 && !host.contains([':', '/', ' '])).then_some(host),
    };
    host.zip(port.parse().ok()).ok_or_else(|| {
        Diagnostic::new(format!("`{address}` is not an address"))
            .with_help("write HOST:PORT, such as `node1:7400` or `[::1]:7400`")
    })
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn no_host_means_loopback() {
        assert_eq!(split("7400"), Ok(("127.0.0.1", 7400)));
        assert_eq!(split(":7400"), Ok(("127.0.0.1", 7400)));
        assert_eq!(split(" node1:1"), Ok(("node1", 1)));
        assert_eq!(split("[::1]:7400"), Ok(("::1", 7400)));
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "node1", "node1:", "node1:65536", "::1", "[node1]:1", "tcp://node1:1"] {
            assert!(split(text).is_err(), "{text}");
        }
    }
}
