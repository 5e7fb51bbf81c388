// An app's link leads here. The key is traded for the cookie with which the browser fetches the app's files.

const headers = { Authorization: `Bearer ${localStorage.getItem("toolcrib.key")}` };
const { ok } = await fetch("/.toolcrib/pass", { method: "POST", headers });
if (ok) location.replace("/");
else document.querySelector("p").hidden = false;
