// Loaded into a Gleaner process with --require. It appends a line to the file TAP_FILE for each statement that the
// process sends to its database, and for each request that it makes over HTTP.
const EventEmitter = require('node:events');
const { appendFileSync } = require('node:fs');
const http = require('node:http');
const http2 = require('node:http2');
const { syncBuiltinESMExports } = require('node:module');

const FLUSH_MS = 100;
const FRAMES = 60;
const now = () => performance.timeOrigin + performance.now();
const lines = [];

function callers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = FRAMES;
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => [frame.getFileName(), frame.getLineNumber()]);
  const { stack } = new Error();
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return stack;
}

function tapDriver(driver) {
  const { query } = driver;
  const ids = new WeakMap();
  let serial = 0;
  driver.query = function (given, ...rest) {
    if (!ids.has(this)) ids.set(this, `${process.pid}/${++serial}`);
    const line = { at: now(), connection: ids.get(this), sql: given.text ?? given, callers: callers() };
    lines.push(line);
    const answer = query.call(this, given, ...rest);
    const ended = () => (line.ms = now() - line.at);
    answer?.then?.(ended, ended);
    return answer;
  };
}

// The driver is inside the bundle, where nothing can import it. But each of its clients is an EventEmitter.
const { init } = EventEmitter;
EventEmitter.init = function (...given) {
  if (typeof this.escapeIdentifier === 'function') {
    EventEmitter.init = init;
    tapDriver(Object.getPrototypeOf(this));
  }
  return init.apply(this, given);
};

function noteRequest(request, method, path) {
  const line = { at: now(), method, path };
  lines.push(line);
  request.once('close', () => (line.ms = now() - line.at));
  return request;
}

const { end } = http.ClientRequest.prototype;
http.ClientRequest.prototype.end = function (...given) {
  return end.apply(noteRequest(this, this.method, this.path), given);
};

const { connect } = http2;
http2.connect = (...given) => {
  const session = connect(...given);
  const { request } = session;
  session.request = (headers, ...rest) =>
    noteRequest(request.call(session, headers, ...rest), headers[':method'], headers[':path']);
  return session;
};
syncBuiltinESMExports();

// A line waits a moment for its duration.
setInterval(() => {
  const young = lines.findIndex(({ at }) => at > now() - FLUSH_MS);
  const ready = lines.splice(0, young < 0 ? lines.length : young);
  if (ready.length > 0) appendFileSync(process.env.TAP_FILE, ready.map((line) => `${JSON.stringify(line)}\n`).join(''));
}, FLUSH_MS).unref();
