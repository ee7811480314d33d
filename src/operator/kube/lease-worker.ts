import { parentPort, workerData } from "node:worker_threads";
import { systemClock } from "../../model/clock.ts";
import { KubeClient } from "./client.ts";
import { Election } from "./lease.ts";
import type { Command, Report, WorkerData } from "./lease-thread.ts";

// The thread that holds the Lease. It reads no object, so nothing in the cluster can keep it busy.

const { connection, options, deadline }: WorkerData = workerData;
const report = (message: Report): void => parentPort?.postMessage(message);
const election = new Election(new KubeClient(connection, systemClock), {
  ...options,
  onContact: (error) => report({ type: "contact", fault: error?.message }),
  onRenewal: (until) => void Atomics.store(deadline, 0, BigInt(Math.floor(until))),
});
let campaign = new AbortController();
let term: ReturnType<Election["win"]> = Promise.resolve(undefined);

async function win(): ReturnType<Election["win"]> {
  campaign = new AbortController();
  const won = await election.win(campaign.signal);
  won?.lost.addEventListener("abort", () => report({ type: "lost" }));
  if (won) report({ type: "won" });
  return won;
}

async function resign(): Promise<void> {
  campaign.abort("resigned");
  await (await term)?.resign();
  report({ type: "resigned" });
}

parentPort?.on("message", (command: Command) => {
  if (command === "win") term = win();
  else void resign();
});
