// Requests that start together are answered together, so that no panel of a screen runs ahead of another.

let forming: Promise<unknown>[] | undefined;
let ended: Promise<unknown> = Promise.resolve();

/** Settles as the request does, but only once all that were made in the same task have settled. */
export async function inRound<Reply>(request: Promise<Reply>): Promise<Reply> {
  if (!forming) {
    const members: Promise<unknown>[] = (forming = []);
    ended = new Promise((resolve) => setTimeout(resolve)).then(() => {
      forming = undefined;
      return Promise.allSettled(members);
    });
  }
  // Handled here, or an early failure would be reported as unhandled while the round lasts.
  forming.push(request.catch(() => undefined));
  await ended;
  return request;
}
