export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Repeats `check` until it gives something truthy, and returns that. A throw counts as "not yet". */
export async function until(what, check, ms = 30_000) {
  const deadline = performance.now() + ms;
  for (let pause = 10; ; pause = Math.min(100, pause * 2)) {
    let failure = '';
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      failure = `: ${error?.message ?? error}`;
    }
    if (performance.now() > deadline) throw new Error(`waited ${ms / 1000} s in vain for ${what}${failure}`);
    await sleep(pause);
  }
}
