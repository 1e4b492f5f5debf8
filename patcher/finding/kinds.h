/* Every finding there is. docs/contributing/architecture.md has the steps to add one. */
#ifndef WHEELFIX_FINDING_KINDS_H
#define WHEELFIX_FINDING_KINDS_H

/* The codes, in the order of a report. The words are a promise to users: add, but never rename. */
#define FINDING_CODES(X)                                                                           \
    X(OFF_PATH, "off-path")                                                                        \
    X(SPLIT_LAYOUT, "split-layout")                                                                \
    X(OTHER_NAME, "other-name")                                                                    \
    X(STALE_ALIAS, "stale-alias")                                                                  \
    X(WRONG_MAJOR, "wrong-cuda-major")                                                             \
    X(NOT_INSTALLED, "not-installed")                                                              \
    X(DELETED_FILE, "deleted-file")                                                                \
    X(SHADOWED, "shadowed")                                                                        \
    X(SYSTEM_TOO_OLD, "system-too-old")                                                            \
    X(MISSING_VERSION, "missing-version")                                                          \
    X(UNDEFINED_SYMBOL, "undefined-symbol")                                                        \
    X(WRONG_BUILD, "wrong-build")                                                                  \
    X(STATIC_TLS, "static-tls")                                                                    \
    X(AMBIGUOUS_PROVIDER, "ambiguous-provider")                                                    \
    X(UNLOADABLE_FILE, "unloadable-file")                                                          \
    X(WRONG_ARCHITECTURE, "wrong-architecture")                                                    \
    X(MISSING_LIBRARY, "missing-library")                                                          \
    X(TRACED_FAILURE, "traced-failure")                                                            \
    X(IMPORT_FAILED, "import-failed")                                                              \
    X(DRIVER_MISMATCH, "driver-mismatch")                                                          \
    X(DRIVER_TOO_OLD, "driver-too-old")                                                            \
    X(WRONG_GPU, "wrong-gpu")                                                                      \
    X(IMPORT_ORDER, "import-order")                                                                \
    X(HOST_COPY, "host-copy")                                                                      \
    X(UNDECLARED_REQUIREMENT, "undeclared-requirement")                                            \
    X(FILE_CONFLICT, "file-conflict")                                                              \
    X(DRIVER_STUB, "driver-stub")                                                                  \
    X(BUNDLED_DRIVER, "bundled-driver")                                                            \
    X(DRIVER_COPIES, "driver-copies")                                                              \
    X(CRASHES_WITHOUT_DRIVER, "crashes-without-driver")                                            \
    X(EXECUTABLE_STACK, "executable-stack")                                                        \
    X(PURELIB_BINARIES, "purelib-binaries")                                                        \
    X(SHARED_PACKAGE, "shared-package")                                                            \
    X(PLATFORM_TAG, "platform-tag")                                                                \
    X(UNINSTALLABLE, "uninstallable")                                                              \
    X(HOST_LIBRARY, "host-library")                                                                \
    X(BUILT_IN_PATH, "built-in-path")                                                              \
    X(BUNDLED_PACKAGE, "bundled-package")                                                          \
    X(EMPTY_PATH_ENTRY, "empty-path-entry")                                                        \
    X(ABSOLUTE_PATH_ENTRY, "absolute-path-entry")                                                  \
    X(UNUSABLE_FOLDER_NAME, "unusable-folder-name")                                                \
    X(UNSAFE_REPAIR, "unsafe-repair")                                                              \
    X(FRAGILE_EDIT, "fragile-edit")                                                                \
    X(DAMAGED_FILE, "damaged-file")                                                                \
    X(UNREADABLE_FILE, "unreadable-file")                                                          \
    X(STALE_RECORD, "stale-record")                                                                \
    X(SIGNATURE_DROPPED, "signature-dropped")                                                      \
    X(DOUBTFUL_TARGET, "doubtful-target")                                                          \
    X(TRACE_INCONCLUSIVE, "trace-inconclusive")                                                    \
    X(UNUSED_OPTION, "unused-option")                                                              \
    X(CHANGED_SINCE_REPAIR, "changed-since-repair")                                                \
    X(EXCLUDED_REPAIR, "excluded-repair")                                                          \
    X(UNKNOWN_LICENCE, "unknown-licence")                                                          \
    X(NEEDLESS_COPY, "needless-copy")                                                              \
    X(SEVERAL_COPIES, "several-copies")                                                            \
    X(NO_DRIVER, "no-driver")                                                                      \
    X(LOADED_FIRST, "loaded-first")                                                                \
    X(OPTIONAL_LIBRARY, "optional-library")                                                        \
    X(UNCHECKED_SYMBOLS, "unchecked-symbols")                                                      \
    X(UNCHECKED_GPU, "unchecked-gpu")                                                              \
    X(SEVERAL_PYTHONS, "several-pythons")

/* A kind is one cause of a code. Its row gives the code, and a severity or the usual cause of the
 * failure. Its row in report/wording.c shows which details it sets. */
#define FINDING_KINDS(X)                                                                           \
    X(OFF_PATH_INSTALLED, OFF_PATH, BROKEN)                                                        \
    X(OFF_PATH_IN_WHEEL, OFF_PATH, BROKEN)                                                         \
    X(OFF_PATH_IN_OTHER_WHEEL, OFF_PATH, BROKEN)                                                   \
    X(OFF_PATH_IN_PREFIX, OFF_PATH, ABSENT)                                                        \
    X(OFF_PATH_FOR_PYTHON, OFF_PATH, BROKEN)                                                       \
    X(MAY_BE_OFF_PATH_FOR_PYTHON, OFF_PATH, WARNING)                                               \
    X(SPLIT_LAYOUT, SPLIT_LAYOUT, BROKEN)                                                          \
    X(SPLIT_LAYOUT_UNLIKELY, SPLIT_LAYOUT, WARNING)                                                \
    X(OTHER_NAME, OTHER_NAME, BROKEN)                                                              \
    X(OTHER_NAME_OF_DRIVER, OTHER_NAME, WARNING)                                                   \
    X(OTHER_NAME_ON_HOST, OTHER_NAME, WARNING)                                                     \
    X(OTHER_NAME_IN_ENVIRONMENT, OTHER_NAME, WARNING)                                              \
    X(ALIAS_LEADS_NOWHERE, STALE_ALIAS, BROKEN)                                                    \
    X(ALIAS_LACKS_VERSION, STALE_ALIAS, BROKEN)                                                    \
    X(ALIAS_LACKS_VERSIONS, STALE_ALIAS, WARNING)                                                  \
    X(ONLY_OTHER_MAJOR, WRONG_MAJOR, ABSENT)                                                       \
    X(LOADS_OTHER_MAJOR, WRONG_MAJOR, WARNING)                                                     \
    X(FRAMEWORK_OF_OTHER_MAJOR, WRONG_MAJOR, ABSENT)                                               \
    X(NOT_INSTALLED, NOT_INSTALLED, ABSENT)                                                        \
    X(GONE_FROM_RECORD, DELETED_FILE, ERROR)                                                       \
    X(GONE_BUNDLED, DELETED_FILE, ABSENT)                                                          \
    X(SHADOWED_VERSION, SHADOWED, BROKEN)                                                          \
    X(SHADOWED_SYMBOL, SHADOWED, BROKEN)                                                           \
    X(OLD_C_LIBRARY, SYSTEM_TOO_OLD, ABSENT)                                                       \
    X(OLD_COMPILER_RUNTIME, SYSTEM_TOO_OLD, ABSENT)                                                \
    X(OLD_LIBRARY, MISSING_VERSION, ABSENT)                                                        \
    X(NO_VERSION_TABLE, MISSING_VERSION, BROKEN)                                                   \
    X(SYMBOL_NOWHERE, UNDEFINED_SYMBOL, BROKEN)                                                    \
    X(SYMBOL_OF_OTHER_RELEASE, UNDEFINED_SYMBOL, BROKEN)                                           \
    X(SYMBOL_OF_SOME_RELEASE, UNDEFINED_SYMBOL, BROKEN)                                            \
    X(SYMBOL_OF_UNMET_RELEASE, UNDEFINED_SYMBOL, BROKEN)                                           \
    X(SYMBOL_OF_OLD_ABI, UNDEFINED_SYMBOL, BROKEN)                                                 \
    X(SYMBOL_OF_NEW_ABI, UNDEFINED_SYMBOL, BROKEN)                                                 \
    X(SYMBOL_OF_OTHER_PYTHON, UNDEFINED_SYMBOL, BROKEN)                                            \
    X(SYMBOL_NOT_LINKED, UNDEFINED_SYMBOL, BROKEN)                                                 \
    X(STATIC_TLS, STATIC_TLS, BROKEN)                                                              \
    X(STATIC_TLS_ALIGNMENT, STATIC_TLS, BROKEN)                                                    \
    X(STATIC_TLS_ON_MUSL, STATIC_TLS, BROKEN)                                                      \
    X(REFUSED_HEADER, UNLOADABLE_FILE, BROKEN)                                                     \
    X(REFUSED_SYSTEM, UNLOADABLE_FILE, BROKEN)                                                     \
    X(REFUSED_NO_OPEN, UNLOADABLE_FILE, BROKEN)                                                    \
    X(REFUSED_RELR, UNLOADABLE_FILE, BROKEN)                                                       \
    X(REFUSED_PROCESSOR, WRONG_ARCHITECTURE, ABSENT)                                               \
    X(MODULE_FOR_OTHER_PYTHON, WRONG_BUILD, BROKEN)                                                \
    X(MODULE_FOR_OTHER_BUILD, WRONG_BUILD, BROKEN)                                                 \
    X(MODULE_FOR_OTHER_SYSTEM, WRONG_BUILD, BROKEN)                                                \
    X(MODULE_FOR_MUSL, WRONG_BUILD, BROKEN)                                                        \
    X(MODULE_FOR_GLIBC, WRONG_BUILD, BROKEN)                                                       \
    X(MODULE_FOR_OLD_INTERFACE, WRONG_BUILD, BROKEN)                                               \
    X(LIBRARY_FOR_OLD_INTERFACE, WRONG_BUILD, WARNING)                                             \
    X(MODULE_WITHOUT_HOOK, UNLOADABLE_FILE, BROKEN)                                                \
    X(ENTRY_POINT_GONE, DELETED_FILE, ERROR)                                                       \
    X(EDITABLE_NOT_BUILT, DELETED_FILE, WARNING)                                                   \
    X(GONE_FROM_CONDA, DELETED_FILE, ERROR)                                                        \
    X(CUT_SHORT, UNLOADABLE_FILE, ERROR)                                                           \
    X(LIBRARY_REPLACED, UNLOADABLE_FILE, BROKEN)                                                   \
    X(ENTRY_POINT_DAMAGED, UNLOADABLE_FILE, BROKEN)                                                \
    X(IMPORT_ORDER, IMPORT_ORDER, WARNING)                                                         \
    X(DISPLACES_QT, IMPORT_ORDER, WARNING)                                                         \
    X(TRACED_FAILURE, TRACED_FAILURE, ERROR)                                                       \
    X(TRACED_OUT_OF_REACH, TRACED_FAILURE, ERROR)                                                  \
    X(TRACED_SYMBOL, TRACED_FAILURE, ERROR)                                                        \
    X(BREAKS_SYSTEM_FILE, SHADOWED, ERROR)                                                         \
    X(MAY_BREAK_SYSTEM_FILE, SHADOWED, WARNING)                                                    \
    X(NO_SUCH_MODULE, IMPORT_FAILED, ERROR)                                                        \
    X(NAME_OF_DISTRIBUTION, IMPORT_FAILED, ERROR)                                                  \
    X(MODULES_NOT_IMPORTED, UNCHECKED_SYMBOLS, NOTE)                                               \
    X(IMPORT_RAISED, IMPORT_FAILED, ERROR)                                                         \
    X(IMPORT_ENDED, IMPORT_FAILED, ERROR)                                                          \
    X(IMPORT_TIMED_OUT, IMPORT_FAILED, ERROR)                                                      \
    X(ILLEGAL_INSTRUCTION, IMPORT_FAILED, ERROR)                                                   \
    X(NATIVE_CODE_LOST, IMPORT_FAILED, ERROR)                                                      \
    X(REQUIREMENT_ABSENT, NOT_INSTALLED, ABSENT)                                                   \
    X(REPAIR_TAKEN_BACK, UNSAFE_REPAIR, WARNING)                                                   \
    X(TRACE_IS_EMPTY, TRACE_INCONCLUSIVE, WARNING)                                                 \
    X(TRACE_FAILED_OTHERWISE, TRACE_INCONCLUSIVE, ERROR)                                           \
    X(TRACE_WAS_KILLED, TRACE_INCONCLUSIVE, ERROR)                                                 \
    X(LOST_EDITABLE, UNREADABLE_FILE, WARNING)                                                     \
    X(UNKNOWN_INTERPRETER, UNCHECKED_SYMBOLS, NOTE)                                                \
    X(UNCHECKED_SYMBOLS, UNCHECKED_SYMBOLS, NOTE)                                                  \
    X(AMBIGUOUS_PROVIDER, AMBIGUOUS_PROVIDER, BROKEN)                                              \
    X(FOUND_NOT_ELF, UNLOADABLE_FILE, ABSENT)                                                      \
    X(FOUND_DAMAGED, UNLOADABLE_FILE, ABSENT)                                                      \
    X(FOUND_OTHER_SYSTEM, UNLOADABLE_FILE, ABSENT)                                                 \
    X(FOUND_NO_LIBRARY, UNLOADABLE_FILE, ABSENT)                                                   \
    X(FOUND_OTHER_MACHINE, WRONG_ARCHITECTURE, ABSENT)                                             \
    X(FOREIGN_FILE, WRONG_ARCHITECTURE, BROKEN)                                                    \
    X(MISSING_ON_HOST, MISSING_LIBRARY, ABSENT)                                                    \
    X(MISSING_FOR_PYTHON, MISSING_LIBRARY, ABSENT)                                                 \
    X(MISSING_FROM_CONDA_RELEASE, MISSING_LIBRARY, ABSENT)                                         \
    X(MISSING_FROM_WHEEL, MISSING_LIBRARY, ABSENT)                                                 \
    X(MISSING_BUT_UNRELATED, MISSING_LIBRARY, ABSENT)                                              \
    X(FRAMEWORK_WITHOUT_STACK, MISSING_LIBRARY, ABSENT)                                            \
    X(MISSING_FROM_RELEASE, MISSING_LIBRARY, ABSENT)                                               \
    X(HOST_COPY_WINS, HOST_COPY, WARNING)                                                          \
    X(ONLY_THROUGH_ENVIRONMENT, HOST_COPY, WARNING)                                                \
    X(UNDECLARED_INSTALLED, UNDECLARED_REQUIREMENT, WARNING)                                       \
    X(UNDECLARED_IN_WHEEL, UNDECLARED_REQUIREMENT, WARNING)                                        \
    X(FILE_CONFLICT, FILE_CONFLICT, WARNING)                                                       \
    X(NO_CODE_FOR_GPU, WRONG_GPU, ERROR)                                                           \
    X(NO_CODE_FOR_SOME_GPUS, WRONG_GPU, WARNING)                                                   \
    X(NO_CODE_IN_FILE, WRONG_GPU, NOTE)                                                            \
    X(GPU_DROPPED, WRONG_GPU, ERROR)                                                               \
    X(SOME_GPUS_DROPPED, WRONG_GPU, WARNING)                                                       \
    X(CUDA_BEYOND_DRIVER, DRIVER_TOO_OLD, ERROR)                                                   \
    X(SOME_CUDA_BEYOND_DRIVER, DRIVER_TOO_OLD, WARNING)                                            \
    X(PTX_BEYOND_DRIVER, DRIVER_TOO_OLD, ERROR)                                                    \
    X(PTX_BEYOND_DRIVER_ON_SOME, DRIVER_TOO_OLD, WARNING)                                          \
    X(DRIVER_MISMATCH, DRIVER_MISMATCH, ERROR)                                                     \
    X(COMPAT_REFUSES_MODULE, DRIVER_MISMATCH, ERROR)                                               \
    X(COMPAT_REFUSES_CARD, DRIVER_MISMATCH, ERROR)                                                 \
    X(DRIVER_UNKNOWN, UNCHECKED_GPU, NOTE)                                                         \
    X(GPUS_UNKNOWN, UNCHECKED_GPU, NOTE)                                                           \
    X(GPU_CODE_UNKNOWN, UNCHECKED_GPU, NOTE)                                                       \
    X(DRIVER_STUB, DRIVER_STUB, WARNING)                                                           \
    X(DRIVER_COPIES, DRIVER_COPIES, WARNING)                                                       \
    X(CRASHES_WITHOUT_DRIVER, CRASHES_WITHOUT_DRIVER, WARNING)                                     \
    X(EXECUTABLE_STACK, EXECUTABLE_STACK, WARNING)                                                 \
    X(REFUSED_STACK, EXECUTABLE_STACK, BROKEN)                                                     \
    X(PURELIB_BINARIES, PURELIB_BINARIES, WARNING)                                                 \
    X(PURELIB_TAGGED_ANY, PURELIB_BINARIES, WARNING)                                               \
    X(PURELIB_DIVIDED, PURELIB_BINARIES, WARNING)                                                  \
    X(SHARED_PACKAGE, SHARED_PACKAGE, WARNING)                                                     \
    X(GLIBC_BEYOND_TAG, PLATFORM_TAG, WARNING)                                                     \
    X(VERSION_BEYOND_TAG, PLATFORM_TAG, WARNING)                                                   \
    X(SYMBOL_BEYOND_TAG, PLATFORM_TAG, WARNING)                                                    \
    X(LIBRARY_BEYOND_TAG, PLATFORM_TAG, WARNING)                                                   \
    X(LEVEL_BEYOND_TAG, PLATFORM_TAG, NOTE)                                                        \
    X(VERSION_PREVENTS_TAG, PLATFORM_TAG, ERROR)                                                   \
    X(SYMBOL_PREVENTS_TAG, PLATFORM_TAG, ERROR)                                                    \
    X(LEVEL_PREVENTS_TAG, PLATFORM_TAG, ERROR)                                                     \
    X(NOTHING_TO_TAG, PLATFORM_TAG, ERROR)                                                         \
    X(BUILD_BEYOND_TAG, PLATFORM_TAG, WARNING)                                                     \
    X(BUILD_PREVENTS_TAG, PLATFORM_TAG, ERROR)                                                     \
    X(UNSTABLE_BEYOND_TAG, PLATFORM_TAG, WARNING)                                                  \
    X(UNSTABLE_PREVENTS_TAG, PLATFORM_TAG, ERROR)                                                  \
    X(NEWER_ABI_BEYOND_TAG, PLATFORM_TAG, WARNING)                                                 \
    X(NEWER_ABI_PREVENTS_TAG, PLATFORM_TAG, ERROR)                                                 \
    X(SPARE_BUILD, WRONG_BUILD, NOTE)                                                              \
    X(UNINSTALLABLE, UNINSTALLABLE, ERROR)                                                         \
    X(SYMBOL_NOT_IN_PYTHON, UNDEFINED_SYMBOL, ERROR)                                               \
    X(MPI_NEEDS_CHOICE, HOST_LIBRARY, ERROR)                                                       \
    X(LEFT_TO_HOST, HOST_LIBRARY, NOTE)                                                            \
    X(BUILT_IN_PATH, BUILT_IN_PATH, WARNING)                                                       \
    X(BUILT_IN_PATH_GIVEN, BUILT_IN_PATH, NOTE)                                                    \
    X(NO_LICENCE, UNKNOWN_LICENCE, NOTE)                                                           \
    X(NOBODY_TO_INCLUDE_FOR, UNUSED_OPTION, WARNING)                                               \
    X(OPENED_BY_PYTHON_NOWHERE, MISSING_LIBRARY, WARNING)                                          \
    X(NOTHING_TO_INCLUDE, UNUSED_OPTION, WARNING)                                                  \
    X(COPY_PASSED_OVER, SEVERAL_COPIES, NOTE)                                                      \
    X(WAY_TO_EXCLUDED, ABSOLUTE_PATH_ENTRY, NOTE)                                                  \
    X(OPENED_BY_PYTHON_HERE, MISSING_LIBRARY, WARNING)                                             \
    X(FOUND_BY_PYTHON_HERE, MISSING_LIBRARY, WARNING)                                              \
    X(TAKEN_BY_NAME, HOST_COPY, WARNING)                                                           \
    X(TAKEN_BY_PATH, HOST_COPY, WARNING)                                                           \
    X(IMPORT_FAILS_AS_BUILT, IMPORT_FAILED, ERROR)                                                 \
    X(IMPORT_FAILS_ONCE_BUNDLED, IMPORT_FAILED, ERROR)                                             \
    X(IMPORT_PROVES_NOTHING, TRACE_INCONCLUSIVE, WARNING)                                          \
    X(OUT_OF_PYTHONS_REACH, OFF_PATH, WARNING)                                                     \
    X(NOT_ON_BUILD_MACHINE, MISSING_LIBRARY, ERROR)                                                \
    X(CANNOT_BE_BUNDLED, MISSING_LIBRARY, ERROR)                                                   \
    X(EMBEDS_PYTHON, MISSING_LIBRARY, WARNING)                                                     \
    X(REQUIREMENT_LACKING, UNDECLARED_REQUIREMENT, ERROR)                                          \
    X(REQUIREMENT_MISFITS, UNDECLARED_REQUIREMENT, ERROR)                                          \
    X(DECLARATION_MISFITS, UNDECLARED_REQUIREMENT, WARNING)                                        \
    X(BUNDLED_DRIVER, BUNDLED_DRIVER, ERROR)                                                       \
    X(BUNDLED_FROM_PACKAGE, BUNDLED_PACKAGE, WARNING)                                              \
    X(BUNDLED_FROM_CATALOG, NEEDLESS_COPY, NOTE)                                                   \
    X(SEVERAL_COPIES, SEVERAL_COPIES, NOTE)                                                        \
    X(EXCLUDED_REPAIR, EXCLUDED_REPAIR, NOTE)                                                      \
    X(EMPTY_ENTRY, EMPTY_PATH_ENTRY, WARNING)                                                      \
    X(RELATIVE_ENTRY, EMPTY_PATH_ENTRY, WARNING)                                                   \
    X(ABSOLUTE_ENTRY, ABSOLUTE_PATH_ENTRY, WARNING_IN_WHEEL)                                       \
    X(UNUSABLE_FOLDER_NAME, UNUSABLE_FOLDER_NAME, WARNING)                                         \
    X(UNSAFE_REPAIR, UNSAFE_REPAIR, WARNING)                                                       \
    X(FRAGILE_EDIT, FRAGILE_EDIT, WARNING)                                                         \
    X(DAMAGED_FILE, DAMAGED_FILE, WARNING)                                                         \
    X(UNREADABLE_FILE, UNREADABLE_FILE, WARNING)                                                   \
    X(UNREADABLE_RECORD, UNREADABLE_FILE, WARNING)                                                 \
    X(EMPTY_RECORD, UNREADABLE_FILE, NOTE)                                                         \
    X(UNREADABLE_METADATA, UNREADABLE_FILE, WARNING)                                               \
    X(UNREADABLE_TAGS, UNREADABLE_FILE, NOTE)                                                      \
    X(UNREADABLE_SOURCE, UNREADABLE_FILE, NOTE)                                                    \
    X(UNREADABLE_REQUIREMENT, UNREADABLE_FILE, NOTE)                                               \
    X(STALE_RECORD, STALE_RECORD, WARNING)                                                         \
    X(GARBLED_RECORD, STALE_RECORD, WARNING)                                                       \
    X(SIGNATURE_DROPPED, SIGNATURE_DROPPED, WARNING)                                               \
    X(HOLDS_ENVIRONMENT, DOUBTFUL_TARGET, WARNING)                                                 \
    X(HOLDS_NOTHING, DOUBTFUL_TARGET, WARNING)                                                     \
    X(INTERPRETER_GONE, DOUBTFUL_TARGET, WARNING)                                                  \
    X(SITE_OF_FORMER_PYTHON, DOUBTFUL_TARGET, WARNING)                                             \
    X(INTERPRETER_CHANGED, WRONG_BUILD, ERROR)                                                     \
    X(IS_INTERPRETER, DOUBTFUL_TARGET, WARNING)                                                    \
    X(PATH_MATCHES_NO_FILE, UNUSED_OPTION, WARNING)                                                \
    X(PATH_IS_UNUSABLE, UNUSED_OPTION, WARNING)                                                    \
    X(ALIAS_IS_UNWANTED, UNUSED_OPTION, WARNING)                                                   \
    X(ALIAS_NAME_IS_TAKEN, UNUSED_OPTION, WARNING)                                                 \
    X(OPTION_MATCHES_NO_ENTRY, UNUSED_OPTION, NOTE)                                                \
    X(OPTION_MATCHES_NO_NAME, UNUSED_OPTION, NOTE)                                                 \
    X(OPTION_MATCHES_NO_FINDING, UNUSED_OPTION, NOTE)                                              \
    X(OPTION_MATCHES_NO_STACK, UNUSED_OPTION, NOTE)                                                \
    X(NOT_STRIPPED, UNUSED_OPTION, NOTE)                                                           \
    X(CHANGED_SINCE_REPAIR, CHANGED_SINCE_REPAIR, WARNING)                                         \
    X(DRIVER_OF_HOST, NO_DRIVER, NOTE)                                                             \
    X(NO_DRIVER, NO_DRIVER, ABSENT)                                                                \
    X(LOADED_FIRST, LOADED_FIRST, NOTE)                                                            \
    X(OPTIONAL_LIBRARY, OPTIONAL_LIBRARY, NOTE)                                                    \
    X(SEVERAL_PYTHONS, SEVERAL_PYTHONS, NOTE)

#endif
