import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findThirdPartyData } from "../support/third-party-data.ts";
import { CloudHarness, SUCCESS } from "./cloud-harness.ts";

const schemas = findThirdPartyData("cloudformation-schemas");

describe.skipIf(!schemas)("the registry's own schemas", () => {
  it("are each served intact, and each either refuse an empty model or create, read and delete it", async () => {
    const harness = new CloudHarness({ schemas, speed: Number.POSITIVE_INFINITY });
    let lived = 0;
    for (const file of readdirSync(schemas ?? "")) {
      const document = JSON.parse(readFileSync(join(schemas ?? "", file), "utf8"));
      const { Schema, ProvisioningType } = await harness.describeType(document.typeName);
      expect(Schema === JSON.stringify(document), file).toBe(true);
      if (ProvisioningType === "NON_PROVISIONABLE") continue;
      const type = harness.type(document.typeName);
      const event = await type.create({}).catch((error: Error) => {
        expect(error.message, file).toContain("Model validation failed");
      });
      if (!event) continue;
      const { Identifier = "" } = event;
      expect(event, file).toMatchObject(SUCCESS);
      await type.read(Identifier);
      if (ProvisioningType === "FULLY_MUTABLE") expect(await type.update(Identifier), file).toMatchObject(SUCCESS);
      expect(await type.delete(Identifier), file).toMatchObject(SUCCESS);
      lived++;
    }
    expect(lived).toBeGreaterThan(100);
  });
});
