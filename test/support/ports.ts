import { once } from "node:events";
import { createServer } from "node:net";

// Below the range from which the system hands out ports, or another test's server could be given one meanwhile.
// Each worker has a block of its own.
const BLOCK = 200;
const FIRST = 10_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 100) * BLOCK;
// So that two runs on one machine seldom meet.
let turn = process.pid;

async function isFree(port: number) {
  const server = createServer().listen(port, "127.0.0.1");
  const listens = await once(server, "listening").catch(() => false);
  return listens && once(server.close(), "close").then(() => true);
}

/** A loopback port on which nothing listens, and that no other test will take. */
export async function unusedPort(): Promise<number> {
  for (let tries = 0; tries < BLOCK; tries++) {
    const port = FIRST + (turn++ % BLOCK);
    if (await isFree(port)) return port;
  }
  throw new Error(`No port from ${FIRST} to ${FIRST + BLOCK - 1} is free.`);
}
