//! `model install` with no path, against a server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use sha2::{Digest, Sha256};

use super::install::{installed, site_with_model};
use super::toy;
use crate::support::{Output, Site};

/// Answers one request with `answer`, and returns the address to ask.
fn serve(answer: impl FnOnce(&mut TcpStream) -> std::io::Result<()> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/hand_landmarker.task", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        answer(&mut stream)
    });
    address
}

fn reply(status: &str, length: usize, body: &[u8]) -> String {
    let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n");
    let bytes = [head.as_bytes(), body].concat();
    serve(move |stream| stream.write_all(&bytes))
}

fn install(site: &Site) -> Command {
    let mut command = site.command();
    command.env("NO_PROXY", "*").env("no_proxy", "*").args(["model", "install"]);
    command
}

fn install_from(site: &Site, address: &str, expected: &[u8]) -> Output {
    Output::of(install(site).args(["--url", address, "--sha256", &hex::encode(Sha256::digest(expected))]))
}

#[test]
fn a_download_is_installed_also_through_a_redirect() {
    let (site, bundle) = (site_with_model(), toy::bundle(0.5));
    let before = installed(&site);
    let redirect = format!("302 Found\r\nLocation: {}", reply("200 OK", bundle.len(), &bundle));
    install_from(&site, &reply(&redirect, 0, b""), &bundle).exits(0).says("Installed");
    let downloaded = installed(&site);
    site.write("same.task", bundle);
    site.json(["model", "install", "same.task"]);
    assert!(downloaded != before && downloaded == installed(&site));
}

#[test]
fn a_mirror_is_held_to_the_pinned_hash() {
    let (site, bundle) = (Site::new(), toy::bundle(0.5));
    let mirror = reply("200 OK", bundle.len(), &bundle);
    Output::of(install(&site).env("PALMCLOCK_MODEL_URL", mirror)).exits(2).says("not fbc2a30080c3c557");
    assert!(installed(&site).is_empty());
}

#[test]
fn a_site_can_forbid_the_download() {
    Output::of(install(&Site::new()).env("PALMCLOCK_MODEL_URL", "none")).exits(2).says("turns the download off");
}

#[test]
fn a_failed_download_names_its_cause_and_replaces_nothing() {
    let (site, bundle) = (site_with_model(), toy::bundle(0.5));
    let before = installed(&site);
    let endless = serve(|stream| {
        stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
        std::io::copy(&mut std::io::repeat(0), stream).map(drop)
    });
    for (address, cause) in [
        (reply("404 Not Found", 0, b""), "404"),
        (reply("200 OK", bundle.len(), &bundle[..100]), "cannot download"),
        (reply("200 OK", 7, b"Sign in"), "not the expected file"),
        (reply("200 OK", 1 << 30, b""), "limit of 64 MiB"),
        (endless, "limit of 64 MiB"),
        (serve(|_| Ok(())), "cannot download"),
    ] {
        install_from(&site, &address, &bundle).exits(2).says(cause);
        assert!(installed(&site) == before, "{cause}");
    }
}

#[test]
fn a_stalled_download_is_given_up() {
    let stalled = serve(|stream| {
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\nPK")?;
        stream.read_to_end(&mut Vec::new()).map(drop)
    });
    Output::of(install(&Site::new()).args(["--url", &stalled, "--timeout", "1"])).exits(2).says("timeout");
}
