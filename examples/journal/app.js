// A journal that is kept in a file beside this one. Run it with: toolcrib serve examples/journal
// It calls get_current_time, which a new crib has switched on.

const FILE = "journal.txt";
const $ = (id) => document.getElementById(id);

async function load() {
  const text = await ctx.read(FILE).catch((error) => {
    if (error.message.startsWith("there is no file")) return "";
    throw error;
  });
  $("journal").textContent = text;
  return text;
}

async function add() {
  const now = await ctx.exec("get_current_time");
  await ctx.write(FILE, `${now.trim()}\n${$("entry").value}\n\n${await load()}`);
  $("entry").value = "";
  await load();
}

async function summarise() {
  $("summary").textContent = "";
  const user = `Sum up my journal in two sentences:\n@${FILE}`;
  for await (const piece of ctx.file2run({ user, stream: true })) $("summary").append(piece);
}

function showingErrors(action) {
  $("error").textContent = "";
  action().catch((error) => ($("error").textContent = error.message));
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  showingErrors(add);
};
$("summarise").onclick = () => showingErrors(summarise);
showingErrors(load);
