import { toast } from "./dom.js";

// Without TLS a browser has no `navigator.clipboard`, but it still lets a click fire a copy event.
function copyByEvent(text) {
  const put = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", put);
  const copied = document.execCommand("copy");
  removeEventListener("copy", put);
  return copied;
}

export async function copy(text, done) {
  const written = await navigator.clipboard?.writeText(text).then(
    () => true,
    () => false,
  );
  if (written || copyByEvent(text)) toast(done);
  else toast("The browser does not allow copying. Select the text and copy it yourself.", true);
}
