// Serves examples/web on the loopback interface, opens it in headless Chromium, and prints the page's verdict before and
// after a click on its button.
//
//     node browse.mjs FOLDER PROFILE
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

const [folder, profile] = process.argv.slice(2);
const TYPES = { "/index.html": "text/html", "/stripes.wasm": "application/wasm" };

// Modules run in order, but this one need not wait for the other's download.
const USER = `<script type="module">
  const verdict = document.querySelector("#verdict");
  while (verdict.value.startsWith("Loading")) await new Promise((resume) => setTimeout(resume, 20));
  const first = verdict.value;
  document.querySelector("#turn").click();
  fetch("/said", { method: "POST", body: first + "\\n" + verdict.value });
</script>`;

const server = createServer(async (request, response) => {
  if (request.url === "/said") {
    for await (const part of request) process.stdout.write(part);
    response.end();
    browser.kill();
  } else if (request.url in TYPES) {
    response.setHeader("Content-Type", TYPES[request.url]);
    response.write(await readFile(folder + request.url));
    response.end(request.url === "/index.html" ? USER : "");
  } else {
    response.writeHead(404).end();
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");

// The sandbox refuses to start as root. No name resolves, so the browser reaches nothing but this server.
const flags = ["--headless", "--no-sandbox", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
const page = `http://127.0.0.1:${server.address().port}/index.html`;
const browser = spawn("chromium", [...flags, `--user-data-dir=${profile}`, page], { stdio: "ignore", timeout: 120000 });
await once(browser, "exit");
process.exit();
