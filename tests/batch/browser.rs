//! Drives Chromium through its DevTools protocol, on a pipe.
//!
//! Invariant: each action returns once the page has drawn its result, so nothing waits for a time.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic \
    --no-first-run --disable-sync --disable-background-networking --disable-component-update";
/// Only a page that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(300);
const IS_DRAWN: &str = "!window.isLeft && document.body?.ariaBusy === 'false'";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    sent: u64,
    /// That of the only tab, once there is one.
    session: Option<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Browser {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads descriptor 3 and writes descriptor 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args(FLAGS.split(' ').chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut it = Browser { process, replies, sent: 0, session: None, _profile: profile };
        let permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
        it.call("Browser.grantPermissions", json!({ "permissions": permissions }));
        let tab = it.call("Target.createTarget", json!({ "url": "about:blank" }));
        let tab = json!({ "targetId": tab["targetId"], "flatten": true });
        it.session = Some(it.call("Target.attachToTarget", tab)["sessionId"].take());
        it.call("Runtime.enable", json!({}));
        it.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        it.resize(1280);
        it
    }

    pub fn resize(&mut self, width: u32) {
        let size =
            json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    /// Loads `page` afresh. `address` is empty or starts with `#`.
    pub fn open(&mut self, page: &Path, address: &str) {
        self.call("Page.navigate", json!({ "url": "about:blank" }));
        self.until("location.href === 'about:blank'");
        let url = format!("file://{}{address}", page.display());
        self.call("Page.navigate", json!({ "url": url }));
        self.until(IS_DRAWN);
    }

    pub fn reload(&mut self) {
        self.eval("window.isLeft = true");
        self.call("Page.reload", json!({}));
        self.until(IS_DRAWN);
    }

    pub fn back(&mut self) {
        self.eval("new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })");
        self.until(IS_DRAWN);
    }

    /// Clicks with the mouse on the first element of `selector` whose text holds `text`.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        let [selector, text] = [selector, text].map(Value::from);
        let mut event = self.eval(&format!(
            "{{ const it = [...document.querySelectorAll({selector})].find((it) => it.textContent.includes({text}));
                it.scrollIntoView({{ block: 'center' }});
                const box = it.getClientRects()[0];
                ({{ x: box.x + box.width / 2, y: box.y + box.height / 2, button: 'left', clickCount: 1 }}) }}"
        ));
        // A link is followed in a later task than the click.
        self.eval("window.drawnFor = location.href; addEventListener('popstate', () => { drawnFor = location.href; });
            addEventListener('click', (it) => { window.goal = it.target.closest('a')?.href; }, { capture: true, once: true })");
        for kind in ["mousePressed", "mouseReleased"] {
            event["type"] = kind.into();
            self.call("Input.dispatchMouseEvent", event.clone());
        }
        self.until(&format!("(!window.goal || goal === drawnFor) && {IS_DRAWN}"));
    }

    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            " " => (32, " "),
            "ArrowDown" => (40, ""),
            _ => (0, key),
        };
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
            self.call("Input.dispatchKeyEvent", event);
        }
        self.until(IS_DRAWN);
    }

    /// Puts `text` in the place of the search, and returns what the page then says it shows.
    pub fn search(&mut self, text: &str) -> String {
        self.eval("{ const box = document.querySelector('#search'); box.focus(); box.select(); }");
        self.call("Input.insertText", json!({ "text": text }));
        self.until(IS_DRAWN);
        self.text("[role=status]")
    }

    /// Chooses `value` in the menu of a filter.
    #[track_caller]
    pub fn choose(&mut self, filter: &str, value: &str) {
        let chosen = self.eval(&format!(
            "{{ const menu = document.querySelector('select[aria-label={filter}]'); menu.value = {};
                menu.dispatchEvent(new Event('change')); menu.value }}",
            Value::from(value)
        ));
        assert_eq!(chosen, value, "the menu lacks it");
        self.until(IS_DRAWN);
    }

    /// Presses the Copy button under the heading `title`, and returns what the clipboard holds.
    pub fn copy(&mut self, title: &str) -> String {
        self.eval(&format!(
            "window.copier = [...document.querySelectorAll('.copy')].find((it) => it.parentNode.textContent.includes({})); copier.id = 'copier'",
            Value::from(title)
        ));
        self.click("#copier", "Copy");
        self.until("copier.textContent !== 'Copy'");
        assert_eq!(self.eval("copier.id = ''; copier.textContent"), "Copied");
        serde_json::from_value(self.eval("navigator.clipboard.readText()")).unwrap()
    }

    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", Value::from(selector));
        serde_json::from_value(self.eval(&format!("{all}.map((it) => it.innerText)"))).unwrap()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// The first line of each cell under the heading `title`.
    pub fn column(&mut self, title: &str) -> Vec<String> {
        let cells = self.texts(&format!(".row td[data-title='{title}']"));
        cells.iter().map(|it| it.lines().next().unwrap_or_default().to_string()).collect()
    }

    #[track_caller]
    pub fn eval(&mut self, script: &str) -> Value {
        let request = json!({ "expression": script, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "{script}\n{reply:#}");
        reply["result"]["value"].take()
    }

    /// A question that meets a page as it is replaced is asked again.
    #[track_caller]
    fn until(&mut self, condition: &str) {
        let started = Instant::now();
        let request = json!({ "expression": condition, "returnByValue": true });
        while self.exchange("Runtime.evaluate", request.clone())["result"]["result"]["value"]
            != true
        {
            assert!(started.elapsed() < PATIENCE, "never true: {condition}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    #[track_caller]
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut reply = self.exchange(method, parameters);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    /// An exception in the page fails the test.
    fn exchange(&mut self, method: &str, parameters: Value) -> Value {
        self.send(method, parameters).expect("chromium has ended; scripts/test installs it");
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "chromium has ended; scripts/test installs it");
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            assert!(message["method"] != "Runtime.exceptionThrown", "{message:#}");
            if message["id"] == self.sent {
                return message;
            }
        }
    }

    fn send(&mut self, method: &str, parameters: Value) -> std::io::Result<()> {
        self.sent += 1;
        let mut message = json!({ "id": self.sent, "method": method, "params": parameters });
        self.session.iter().for_each(|it| message["sessionId"] = it.clone());
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\0").as_bytes())
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session = None;
        _ = self.send("Browser.close", json!({}));
        _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        _ = self.process.wait();
    }
}
