// The library's types import this file, so it must lead to no package that users do not get.
import type { Backend } from '../backends/contract';
import type { PermissionFunction } from '../permissions/approver';

/** What a program gives a member that no file can hold. */
export interface Binding {
  backend?: Backend;
  permission?: PermissionFunction;
}

/** By agent name. */
export type Bindings = ReadonlyMap<string, Binding>;
