import type { Service } from "../service.ts";
import { describeContinuousBackups, updateContinuousBackups } from "./backups.ts";
import { createTable } from "./create-table.ts";
import { deleteTable } from "./delete-table.ts";
import { describeImport, importTable, listImports } from "./imports.ts";
import { createBackup, deleteBackup, describeBackup, listBackups } from "./on-demand-backups.ts";
import { RATES } from "./rates.ts";
import { describeTable, listTables } from "./read-tables.ts";
import { restoreTableFromBackup, restoreTableToPointInTime } from "./restores.ts";
import { listTagsOfResource, tagResource, untagResource } from "./tags.ts";
import { describeTimeToLive, updateTimeToLive } from "./time-to-live.ts";
import { updateTable } from "./update-table.ts";

export const dynamodb: Service = {
  CreateTable: { write: true, rate: RATES.mutations, run: createTable },
  UpdateTable: { write: true, rate: RATES.mutations, run: updateTable },
  DeleteTable: { write: true, rate: RATES.mutations, run: deleteTable },
  DescribeTable: { write: false, run: describeTable },
  ListTables: { write: false, run: listTables },
  UpdateTimeToLive: { write: true, rate: RATES.mutations, run: updateTimeToLive },
  DescribeTimeToLive: { write: false, rate: RATES.timeToLiveReads, run: describeTimeToLive },
  UpdateContinuousBackups: { write: true, rate: RATES.mutations, run: updateContinuousBackups },
  DescribeContinuousBackups: { write: false, rate: RATES.backupReads, run: describeContinuousBackups },
  CreateBackup: { write: true, run: createBackup },
  DeleteBackup: { write: true, run: deleteBackup },
  DescribeBackup: { write: false, run: describeBackup },
  ListBackups: { write: false, run: listBackups },
  RestoreTableFromBackup: { write: true, run: restoreTableFromBackup },
  RestoreTableToPointInTime: { write: true, run: restoreTableToPointInTime },
  ImportTable: { write: true, run: importTable },
  DescribeImport: { write: false, run: describeImport },
  ListImports: { write: false, run: listImports },
  TagResource: { write: true, rate: RATES.tagWrites, run: tagResource },
  UntagResource: { write: true, rate: RATES.tagWrites, run: untagResource },
  ListTagsOfResource: { write: false, rate: RATES.tagReads, run: listTagsOfResource },
};
