/* With --python: the wheel's files take only such symbols from the interpreter as it has. */
#ifndef WHEELFIX_BUNDLE_INTERPRETER_SYMBOLS_H
#define WHEELFIX_BUNDLE_INTERPRETER_SYMBOLS_H

#include "patcher/bundle/bundler.h"

/* Does nothing unless the wheel is for just that Python, on this machine. */
void interpreter_symbols_check(struct bundler *bundler);

#endif
