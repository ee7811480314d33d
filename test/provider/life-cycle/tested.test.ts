import { expect, it } from "vitest";
import { KILL_TESTED, LIFE_CYCLE_TESTED } from "../../../src/kinds/provider/catalogue/tested.ts";
import { loadSamples, type Sample } from "./samples.ts";

const kindsOf = (samples: Sample[]) => samples.map(({ kind }) => kind).sort();

it("calls tested exactly the kinds that have samples", async () => {
  const samples = await loadSamples();
  expect([...LIFE_CYCLE_TESTED].sort()).toEqual(kindsOf(samples));
  expect([...KILL_TESTED].sort()).toEqual(kindsOf(samples.filter(({ kills }) => kills)));
});
