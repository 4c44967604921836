import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { connect, createServer } from 'node:net';
import { hold } from './resources.js';

export const LOOPBACK = '127.0.0.1';

// Below the range that outgoing connections draw from, so none takes a port while its server is stopped.
const [FIRST_PORT, LAST_PORT] = [10_000, 32_000];
const MOST_TRIES = 100;

const canListen = (port) =>
  new Promise((resolve) => {
    const server = createServer().on('error', () => resolve(false));
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });

/** Holding the UDP port of the same number tells other labs that the TCP port is taken, until this process ends. */
const claim = (port) =>
  new Promise((resolve) => {
    const socket = createSocket('udp4').unref();
    socket.on('error', () => socket.close(() => resolve(false)));
    socket.bind(port, LOOPBACK, () => {
      hold(() => new Promise((closed) => socket.close(closed)));
      resolve(true);
    });
  });

/** A loopback port that nothing listens on, and that no other lab is given before `closeAll`. */
export async function freePort() {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if ((await claim(port)) && (await canListen(port))) return port;
  }
  throw new Error(`found no free port on ${LOOPBACK} between ${FIRST_PORT} and ${LAST_PORT}`);
}

export const accepts = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, LOOPBACK).on('error', () => resolve(false));
    socket.on('connect', () => {
      socket.destroy();
      resolve(true);
    });
  });

/** Calls `start` again, up to twice, when a program outside the lab took one of its ports first. */
export async function despitePortRaces(start) {
  for (let tries = 1; ; tries++) {
    try {
      return await start();
    } catch (error) {
      if (tries === 3 || !/address already in use/i.test(error.message)) throw error;
    }
  }
}
