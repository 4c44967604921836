// What the demo draws. Results go to standard output, and progress to a terminal's standard error.
import { styleText } from 'node:util';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;
const [NARROWEST, WIDEST] = [40, 100];
const CLEAR = '\r\x1b[K';

const isColourful = process.stdout.isTTY && process.stdout.hasColors();
const isAnimated = process.stderr.isTTY && process.env.TERM !== 'dumb';
let spinner;
let isOver = false;

const styled = (style, text) => (isColourful ? styleText(style, text) : text);

function stopSpinner() {
  if (spinner) process.stderr.write(CLEAR);
  clearInterval(spinner);
  spinner = undefined;
}

function say(text = '') {
  if (!isOver) process.stdout.write(`${text.replace(/^(?=.)/gm, '  ')}\n`);
}

function heading(text) {
  if (!isOver) process.stdout.write(`\n${styled('bold', text)}\n`);
}

/** Shows what is going on while `work` runs. */
async function during(what, work) {
  let frame = 0;
  const draw = () => process.stderr.write(`${CLEAR}  ${FRAMES[frame++ % FRAMES.length]} ${what}`);
  if (isAnimated && !isOver) {
    spinner = setInterval(draw, FRAME_MS).unref();
    draw();
  }
  try {
    return await work();
  } finally {
    stopSpinner();
  }
}

function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  for (const row of rows)
    say(
      row
        .map((cell, column) => cell.padEnd(widths[column]))
        .join('  ')
        .trimEnd(),
    );
}

/** Text that is wrapped to fit, beside a margin that only its first line shows. */
function prose(text, { margin = '', style } = {}) {
  const width = Math.max(NARROWEST, Math.min(process.stdout.columns || WIDEST, WIDEST)) - margin.length - 2;
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, 'g'));
  for (const [i, line] of lines.entries())
    say((i === 0 ? margin : ' '.repeat(margin.length)) + (style ? styled(style, line) : line));
}

const prompt = (command) => say(styled('cyan', `$ ${command}`));

export const SCREEN = { styled, during, say, heading, table, prose, prompt };

const nothing = () => {};
export const SILENT = {
  styled,
  during: (_, work) => work(),
  say: nothing,
  heading: nothing,
  table: nothing,
  prose: nothing,
  prompt: nothing,
};

/** Draws nothing more of the story, whatever is still under way. */
export function curtain() {
  stopSpinner();
  isOver = true;
}
