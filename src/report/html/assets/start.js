const page = new Page(owner => new FabricView(owner));
if (byId('live')) new Feed(page).start();
document.body.dataset.ready = performance.now().toFixed(0);
