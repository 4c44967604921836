// Follows a page as a reader would: saves its files, and types its commands into a shell.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnv, freePort, program, sleep, startProcess, tempDir } from '../lab/index.js';
import { GLEANER, ROOT, execute } from '../support/command.js';

/** In the page's order: `{file, content}` to save, `{service}` to leave running, or `{command, output}`. */
export function stepsOf(page) {
  const blocks = readFileSync(join(ROOT, page), 'utf8').matchAll(/(?:`(\S+)`:\n\n)?```(\w+)\n([^]*?)```/g);
  return [...blocks].flatMap(([, file, language, content]) => {
    if (language === 'yaml') return [{ file, content }];
    if (language === 'sh') return [{ service: content.trim() }];
    return [...content.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, output]) => ({ command, output }));
  });
}

/** A shell in an empty folder that has the clone's `docs`, with `gleaner`, and a `kubectl` for the kubeconfig. */
export async function openShell({ kubeconfig }) {
  const [home, bin] = [tempDir(), tempDir()];
  symlinkSync(join(ROOT, 'docs'), join(home, 'docs'));
  symlinkSync(await program('kubectl'), join(bin, 'kubectl'));
  writeFileSync(join(bin, 'gleaner'), '#!/bin/sh\nexec "$NODE" "$MAIN" "$@"\n', { mode: 0o755 });
  const address = `127.0.0.1:${await freePort()}`;
  const env = cleanEnv({
    HOME: home,
    XDG_STATE_HOME: home,
    PATH: `${bin}:${process.env.PATH}`,
    KUBECONFIG: kubeconfig,
    GLEANER_LISTEN: address,
    NODE: GLEANER[0],
    MAIN: GLEANER[1],
  });
  const isReady = () =>
    fetch(`http://${address}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    );
  return {
    home,
    address,
    save: (file, content) => writeFileSync(join(home, file), content),
    async start(command, ready = isReady) {
      const child = startProcess('sh', ['-c', `exec ${command}`], { cwd: home, env, log: join(bin, 'log') });
      await child.ready(ready);
      return child;
    },
    /** Both outputs come in `stdout`, as on a terminal. */
    type: (command) => execute(['sh', '-c', `exec 2>&1; ${command}`], { cwd: home, env }),
  };
}

const PLAN = /\bp-[0-9a-f]{12}\b/g;

/** Gleaner reacts in the background, so a reader would repeat these until they show the change. */
const QUERY = /^(gleaner (findings|plans|why|search|tree)|kubectl get)\b/;
const LONGEST_WAIT_MS = 30_000;

/** Hides what differs from run to run, and the padding that depends on it. */
const comparable = (output) =>
  output
    .replace(/\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, 'UID')
    .replace(/\b([pr])-[0-9a-f]{12}\b/g, '$1-ID')
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'TIME')
    .replace(/\b\d\d:\d\d:\d\dZ/g, 'TIME')
    .replace(/^Kept \d+ recent requests?.*\n/m, '')
    .replace(/kubectl\/v\S+/g, 'kubectl/VERSION')
    .replace(/\b(\d+[sm])+\b/g, 'AGE')
    .replace(/Read \d+ (objects|audit events)/g, 'Read N $1')
    .replace(/(resourceVersion\s+)\d+/g, '$1N')
    .replace(/ +/g, ' ')
    .trim();

/** Takes the steps, and expects each command to print what the page shows. */
export async function follow(shell, steps) {
  /** From a plan's id on the page to its id in this run. */
  const plans = new Map();

  for (const { file, content, service, command, output } of steps) {
    if (file) shell.save(file, content);
    else if (service) await shell.start(service);
    else {
      const typed = command.replace(PLAN, (id) => plans.get(id));
      const deadline = Date.now() + LONGEST_WAIT_MS;
      let result = await shell.type(typed);
      while (QUERY.test(command) && comparable(result.stdout) !== comparable(output) && Date.now() < deadline) {
        await sleep(300);
        result = await shell.type(typed);
      }
      expect(`$ ${command}\n${comparable(result.stdout)}`).toBe(`$ ${command}\n${comparable(output)}`);
      expect(result.status).toBe(0);
      output.match(PLAN)?.forEach((id, i) => plans.set(id, result.stdout.match(PLAN)[i]));
    }
  }
}
