// Writes what each type's create calls first, and how it composes its id, by running the provider offline.
// Usage: jiti scripts/provider/write-creates.ts PATH/TO/provider-upjet-aws PATH/TO/PROVIDER PATH/TO/botocore/data

import { existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CreateFacts } from "../../src/kinds/provider/types/facts.ts";
import { isKnown } from "../../src/model/values.ts";
import { modelsIn } from "./api-models.ts";
import { type Probe, Prober } from "./probe/prober.ts";
import { writeTable } from "./table-file.ts";

const TABLE = "src/kinds/provider/types/generated/creates.json";
/** A create that takes longer is sleeping, so the next one starts beside it. */
const QUICK_CREATE = 150;

const [checkout, binary, botocore] = process.argv.slice(2);
if (botocore === undefined || checkout === undefined)
  throw new Error("Give the paths of a provider-upjet-aws checkout, of the provider and of botocore's data folder.");
const prober = new Prober({ binary, cacheFolder: join(tmpdir(), "evenkeel-probe") }, modelsIn(botocore));
const { schemas } = await prober.ready();
const listed: string[] = JSON.parse(readFileSync(join(checkout, "config/generated.lst"), "utf8"));
const types = listed.filter((type) => schemas(type));

async function probeAll(names: readonly string[], isFull: boolean): Promise<Map<string, Probe>> {
  const probes: Promise<[string, Probe]>[] = [];
  for (const name of names) {
    await prober.ready();
    probes.push(prober.probe(name, isFull).then((probe) => [name, probe]));
    await Promise.race([probes.at(-1), sleep(QUICK_CREATE)]);
  }
  return new Map(await Promise.all(probes));
}

function factsOf(least: Probe, full: Probe = {}): CreateFacts {
  const readBy = [...new Set([...(least.readBy ?? []), ...(full.readBy ?? [])])];
  const used = [...readBy, ...(full.id?.match(/(?<=\{)\w+(?=})/g) ?? [])];
  const defaults = used.flatMap((key) => {
    const value = least.planned?.[key];
    return typeof value === "string" && value !== "" && isKnown(value) && !/zq\d+zq/.test(value) ? [[key, value]] : [];
  });
  return {
    action: [least.action, full.action].find((action) => /:[A-Z][a-z]/.test(action ?? "")),
    id: least.id,
    fullId: full.id === least.id ? undefined : full.id,
    readBy: readBy.length > 0 ? readBy : undefined,
    defaults: defaults.length > 0 ? Object.fromEntries(defaults) : undefined,
  };
}

const least = await probeAll(types, false);
// Optional arguments cannot change an id that AWS chooses.
const isChosenByAws = (type: string): boolean => /^<\w*(id|arn)>$/i.test(least.get(type)?.id ?? "");
const full = await probeAll(
  types.filter((type) => !isChosenByAws(type)),
  true,
);
await prober.stop();
// A busy machine makes some creates run out of time, so what an earlier run found is kept. For a new version of the
// provider, delete the table and run this until it no longer changes.
const earlier: Record<string, CreateFacts> = existsSync(TABLE) ? JSON.parse(readFileSync(TABLE, "utf8")) : {};
const found = (facts: CreateFacts): CreateFacts => JSON.parse(JSON.stringify(facts));
writeTable(
  TABLE,
  [...least].map(([type, probe]) => [type, { ...earlier[type], ...found(factsOf(probe, full.get(type))) }]),
);
