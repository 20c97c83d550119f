// Browsers refuse a web worker to a page opened from disk. The search runs in one, so there it gets a hidden frame.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    constructor(src) {
      super();
      const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { hidden: true }));
      const inside = frame.contentWindow;
      inside.postMessage = data => this.dispatchEvent(new MessageEvent("message", { data }));
      const loaded = new Promise(onload =>
        inside.document.head.append(Object.assign(document.createElement("script"), { src, onload })));
      this.postMessage = data => loaded.then(() => inside.dispatchEvent(new MessageEvent("message", { data })));
    }
  };
}
