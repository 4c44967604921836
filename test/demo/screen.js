// What the demo draws. Results go to standard output, and progress to a terminal's standard error.
import { styleText } from 'node:util';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;
const CLEAR = '\r\x1b[K';

const isColourful = process.stdout.isTTY && process.stdout.hasColors();
const isAnimated = process.stderr.isTTY && process.env.TERM !== 'dumb';
let spinner;
let isOver = false;

export const styled = (style, text) => (isColourful ? styleText(style, text) : text);

function stopSpinner() {
  if (spinner) process.stderr.write(CLEAR);
  clearInterval(spinner);
  spinner = undefined;
}

export function say(text = '') {
  if (!isOver) process.stdout.write(`${text.replace(/^(?=.)/gm, '  ')}\n`);
}

export function heading(text) {
  if (!isOver) process.stdout.write(`\n${styled('bold', text)}\n`);
}

/** Shows what is going on while `work` runs. */
export async function during(what, work) {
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

export function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  for (const row of rows)
    say(
      row
        .map((cell, column) => cell.padEnd(widths[column]))
        .join('  ')
        .trimEnd(),
    );
}

/** Fits one of Gleaner's tables to a narrow screen: these columns, and its WHY above the rows that share it. */
export function folded(text, titles) {
  const [header, ...rows] = text.split('\n').map((line) => line.split(/ {3,}/));
  const whyOf = (row) => row[header.indexOf('WHY')];
  for (const why of new Set(rows.map(whyOf))) {
    say(`\n${styled('yellow', why.replaceAll(/(, but|;) /g, '$1\n'))}`);
    const sharing = rows.filter((row) => whyOf(row) === why);
    table(sharing.map((row) => ['', ...titles.map((title) => row[header.indexOf(title)])]));
  }
}

/** Draws nothing more of the story, whatever is still under way. */
export function curtain() {
  stopSpinner();
  isOver = true;
}
