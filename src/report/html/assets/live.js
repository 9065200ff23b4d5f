// Keeps a served page up to date without reloading it, and says so whenever it cannot.

const LONGEST_REQUEST_MS = 30000;

// Each clock can fall behind: one stops while a laptop sleeps, and the other can be set back.
function stopwatch() {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall) / 1000;
}

function ageInWords(seconds) {
  if (seconds < 120) return `${Math.floor(seconds)} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

function scriptsOf(doc) {
  return [...doc.querySelectorAll('style, script:not([id])')].map(each => each.textContent).join();
}

class Feed {
  static SILENT = 'The watcher does not answer';

  constructor(page) {
    this.page = page;
    this.edition = byId('live').dataset.edition;
    this.title = document.title;
    this.trouble = '';
  }

  // A change is swept within one interval, and is here within half of another.
  get pause() {
    return Math.max(100, Math.min(2000, byId('live').dataset.interval / 2));
  }

  get patience() {
    return Math.max(1000, Math.min(10000, byId('live').dataset.interval));
  }

  async start() {
    setInterval(() => this.show(), 1000);
    // A hidden tab's timers are slowed down.
    document.addEventListener('visibilitychange', () => {
      this.show();
      this.wake?.();
    });
    for (let polls = 1; ; polls++) {
      this.trouble = await this.poll().catch(error => error.message);
      this.show();
      document.body.dataset.polls = polls;
      await new Promise(wake => setTimeout(this.wake = wake, this.pause));
    }
  }

  // A slow reply raises the alarm, but is still waited for.
  async get(address) {
    const alarm = setTimeout(() => {
      this.trouble ||= Feed.SILENT;
      this.show();
    }, this.patience);
    try {
      const reply = await fetch(address, { cache: 'no-store', signal: AbortSignal.timeout(LONGEST_REQUEST_MS) });
      return { status: reply.status, text: await reply.text() };
    } catch {
      throw new Error(Feed.SILENT);
    } finally {
      clearTimeout(alarm);
    }
  }

  async status() {
    const reply = await this.get('status.json');
    try {
      const status = JSON.parse(reply.text);
      if (status.edition) return status;
    } catch {
      // Such as a proxy's page for an error or a login.
    }
    throw new Error(`${Feed.SILENT}: another server answered instead, with HTTP status ${reply.status}`);
  }

  // Returns the trouble, or nothing.
  async poll() {
    const sinceAsked = stopwatch();
    const status = await this.status();
    const hasData = status.age_seconds !== undefined;
    // Keep the old data on screen, since a watcher that has just restarted has only an empty page.
    if (!hasData && byId('fabric')) return `The watcher was restarted. ${status.notice}`;
    if (status.edition !== this.edition) await this.renew();
    if (hasData) {
      this.age = () => status.age_seconds + sinceAsked();
      this.freshFor = status.fresh_for_seconds;
    }
    return '';
  }

  async renew() {
    const reply = await this.get(location.href.split('#')[0]);
    const fresh = new DOMParser().parseFromString(reply.text, 'text/html');
    if (!fresh.getElementById(byId('fabric') ? 'fabric' : 'live')) {
      throw new Error(`The watcher did not send its page; the reply had HTTP status ${reply.status}`);
    }
    if (scriptsOf(fresh) !== scriptsOf(document)) {
      location.reload();
      throw new Error('The watcher now runs another version of ibwarden');
    }
    const { title } = fresh;
    this.page.keepingFolds(() => renewChildren(document.body, [...fresh.body.childNodes]));
    this.page.load();
    this.title = title;
    this.edition = byId('live').dataset.edition;
  }

  show() {
    const age = this.age?.();
    if (this.age) showIn(byId('age'), `Swept ${ageInWords(age)} ago`);
    const isTooOld = age > this.freshFor && !byId('notice');
    const trouble = this.trouble || (isTooOld ? 'The watcher has sent no newer data' : '');
    byId('trouble').hidden = !trouble;
    showIn(byId('trouble'), trouble && `${trouble}. What this page shows may no longer be true.`);
    document.body.classList.toggle('out-of-date', Boolean(trouble));
    document.title = trouble ? this.title.replace(/.* \u00b7/, 'Out of date \u00b7') : this.title;
  }
}

