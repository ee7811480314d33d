import { rmSync } from "node:fs";
import { writeFiles } from "./typings/files.ts";
import { apiReport, REPORT_FOLDER } from "./typings/report.ts";

const report = apiReport();
rmSync(REPORT_FOLDER, { recursive: true, force: true });
writeFiles(REPORT_FOLDER, report);
