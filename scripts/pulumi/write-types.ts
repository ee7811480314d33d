// Run `npx jiti scripts/pulumi/write-types.ts` after upgrading @aws-cdk/aws-service-spec.

import { writeFileSync } from "node:fs";
import { TYPE_TABLE, typeTable } from "./type-table.ts";

writeFileSync(new URL(`../../${TYPE_TABLE}`, import.meta.url), typeTable());
