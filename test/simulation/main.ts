// Plays the seeds of one suite. `bundle.mjs` makes a program of it for each suite.
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { attempt, shrink } from "./search.ts";
import type { Suite } from "./suite.ts";
import { summaryOf } from "./totals.ts";

interface Share {
  from: number;
  to: number;
  step: number;
}

async function playShare(suite: Suite, { from, to, step }: Share) {
  for (let seed = from; seed <= to; seed += step) {
    const { history, error } = await attempt(suite, suite.scenarioOf(seed));
    parentPort?.postMessage({ seed, counts: [...history.counts()], failure: error?.message });
  }
}

async function replay(suite: Suite, seed: number, { reads = false, whole = false }) {
  const given = suite.scenarioOf(seed);
  const first = await attempt(suite, given);
  const scenario = first.error && !whole ? await shrink(suite, given, first.error) : given;
  const { history, error } = await attempt(suite, scenario);
  console.log([JSON.stringify(scenario), ...history.transcript(reads)].join("\n"));
  console.log(
    error
      ? `Seed ${seed} fails. ${error.name === "Error" && "promise" in error ? error.message : error.stack}`
      : `Seed ${seed} passes.`,
  );
  return !error;
}

async function search(name: string, suite: Suite, from: number, count: number, workers: number, mostFailures: number) {
  const [totals, failures] = [new Map<string, number>(), [] as number[]];
  let played = 0;
  const threads = Array.from({ length: workers }, (_, at) => {
    const share: Share = { from: from + at, to: from + count - 1, step: workers };
    return new Worker(new URL(import.meta.url), { workerData: share }).on("message", ({ seed, counts, failure }) => {
      played++;
      for (const [name, amount] of counts) totals.set(name, (totals.get(name) ?? 0) + amount);
      if (failure === undefined) return;
      console.log(`Seed ${seed} fails. ${failure}`);
      if (failures.push(seed) === mostFailures) for (const thread of threads) void thread.terminate();
    });
  });
  await Promise.all(
    threads.map((thread) => new Promise((resolve, reject) => thread.on("exit", resolve).on("error", reject))),
  );
  const { lines, isWithinCeilings } = summaryOf(suite, totals, played);
  if (failures.length === 0) console.log(lines.join("\n"));
  console.log(`From seed ${from}, ${played} of ${count} seeds were played, and ${failures.length} failed.`);
  if (failures.length > 0)
    console.log(`To shrink and replay one: npm run simulate -- --suite ${name} --replay ${failures[0]}`);
  return failures.length === 0 && played === count && isWithinCeilings;
}

function wholeNumber(text: string | undefined, name: string) {
  if (/^[1-9]\d*$/.test(text ?? "")) return Number(text);
  throw new Error(`${name} must be a whole number above 0, not "${text}".`);
}

async function command(name: string, suite: Suite) {
  const text = (value?: string) => ({ type: "string", default: value }) as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      from: text("1"),
      workers: text(String(availableParallelism())),
      "max-failures": text("20"),
      replay: text(),
      reads: { type: "boolean" },
      whole: { type: "boolean" },
    },
  });
  const number = (name: "from" | "workers" | "max-failures" | "replay") => wholeNumber(values[name], `--${name}`);
  if (values.replay !== undefined) return replay(suite, number("replay"), values);
  return search(
    name,
    suite,
    number("from"),
    wholeNumber(positionals[0] ?? "1000", "The count"),
    number("workers"),
    number("max-failures"),
  );
}

export async function main(name: string, suite: Suite) {
  if (isMainThread) process.exitCode = (await command(name, suite)) ? 0 : 1;
  else await playShare(suite, workerData);
}
