/** Identifies the table that a replica copies. */
export interface SourceName {
  readonly name: string;
  readonly region: string;
}
