export interface Pack {
  readonly name: string;
  /** In force, in Audit, when no policy is given. */
  readonly default: boolean;
  readonly collects: string;
}

/** Each has its policies in packs/NAME.yaml. */
export const PACKS: readonly Pack[] = [
  { name: 'kubezoo', default: true, collects: "A deleted tenant's cluster-scoped objects" },
];
