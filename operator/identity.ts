// Names that the operator and its install must agree on.

/** The version in package.json. A test keeps the two equal. */
export const VERSION = '0.1.0';

/** Names the Lease, the field manager and the objects of the install. */
export const OPERATOR_NAME = 'tictactoe-operator';
