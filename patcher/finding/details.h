/* The texts and numbers that a finding can carry, each with one meaning. A row of
 * report/wording.c shows those that its kind sets, by their names in braces. */
#ifndef WHEELFIX_FINDING_DETAILS_H
#define WHEELFIX_FINDING_DETAILS_H

#define FINDING_DETAILS(TEXT, NUMBER)                                                              \
    TEXT(symbol)         /* as it is spelt in the file */                                          \
    TEXT(version)        /* of symbols, such as GLIBC_2.34 */                                      \
    TEXT(exporter)       /* the library that the symbol is asked of */                             \
    TEXT(stands_for)     /* the name that an alias, or a copy, stands for */                       \
    TEXT(entry)          /* of a search path */                                                    \
    TEXT(folder)         /* or several, with commas between them */                                \
    TEXT(path)           /* of the build machine, or several */                                    \
    TEXT(contents)       /* what lies there, such as certificates */                               \
    TEXT(setting)        /* the variable or option that names another */                           \
    TEXT(package)        /* the name of a distribution */                                          \
    TEXT(other_package)  /* and of a second one */                                                 \
    TEXT(built_for)      /* a machine, a system, a Python or a release */                          \
    TEXT(needed_for)     /* the one that is here instead */                                        \
    TEXT(line)           /* a requirement, as METADATA has or should have it */                    \
    TEXT(misfit_line)    /* the one that is there instead */                                       \
    TEXT(tag)            /* the platform tag that is meant */                                      \
    TEXT(best_tag)       /* one that would do */                                                   \
    TEXT(option)         /* the value of an option, up to any `=` */                               \
    TEXT(option_value)   /* what follows the `=` */                                                \
    TEXT(reason)         /* a clause from a lower layer, such as why a file is damaged */          \
    TEXT(quote)          /* what a program printed */                                              \
    TEXT(gpus)           /* cards, with commas between them */                                     \
    TEXT(driver)         /* the version of NVIDIA's driver */                                      \
    TEXT(driver_wanted)  /* those that would do, in words */                                       \
    TEXT(module_version) /* of its kernel module */                                                \
    NUMBER(symbol_count) /* how many symbols are undefined */                                      \
    NUMBER(major_wanted) /* of a stack */                                                          \
    NUMBER(major_offered)                                                                          \
    NUMBER(glibc_wanted) /* the minor of a glibc 2.x */                                            \
    NUMBER(glibc_offered)                                                                          \
    NUMBER(level_wanted) /* of the x86-64 psABI */                                                 \
    NUMBER(level_offered)                                                                          \
    NUMBER(tls_wanted) /* bytes of static thread-local storage */                                  \
    NUMBER(tls_left)                                                                               \
    NUMBER(exit_status) /* or the number of a signal */

#endif
