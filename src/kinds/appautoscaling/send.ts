import type { Aws } from "../../aws/aws.ts";
import type { Receipt } from "../../model/kind.ts";
import type { ScalingRequest } from "./scaled.ts";
import { AUTO_SCALING, sendScalingWrite } from "./service.ts";

/** The receipt notes which incarnation of a table the write was for. */
export async function sendScaling(aws: Aws, region: string, { write, tableId }: ScalingRequest): Promise<Receipt> {
  await sendScalingWrite(aws.channel(AUTO_SCALING, region), write);
  return { memo: tableId === undefined ? undefined : { tableId } };
}
