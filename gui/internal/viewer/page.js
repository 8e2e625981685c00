// The server declares `control` above this line. It only suits the page to
// what the server enforces.
import RFB from "./core/rfb.js";

const status = document.getElementById("status");

function connect() {
  const desktop = new RFB(document.getElementById("screen"), `ws://${location.host}${location.pathname}socket`);
  desktop.viewOnly = !control;
  desktop.scaleViewport = true;
  desktop.background = "transparent";
  desktop.addEventListener("connect", () => {
    status.textContent = control ? "Live, with control" : "Live, view only";
    desktop.focus();
  });
  desktop.addEventListener("disconnect", () => {
    status.textContent = "Disconnected. Trying again…";
    setTimeout(connect, 1000);
  });
}

connect();
