import { expect, it } from "vitest";
import { readFiles } from "../../scripts/typings/files.ts";
import { apiReport, REPORT_FOLDER } from "../../scripts/typings/report.ts";

it("has a checked-in report of the public API as it is now", () => {
  const remedy = "The public API has changed. Run `npm run api`, and commit what it writes under api/";
  expect(readFiles(REPORT_FOLDER, ".txt"), remedy).toEqual(apiReport());
});
