export type { Options } from '../engine/options';
export type { FindingReport, PodSetReport, ResourceName, WorkloadReport } from '../engine/report-types';
export { InputError } from '../support/input-error';
export { check, type CheckResult, type Manifests, render, type RenderResult, type RunOptions } from './manifests';
export { applyFlavors, propagate, propagatePodMetadata, propagateSnapshotMetadata, validateAdmission } from './sdk';
