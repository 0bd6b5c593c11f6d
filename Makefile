# Builds, installs and tests the extension with PGXS. CMakeLists.txt builds everything else.

EXTENSION = lookup_etl
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
MODULE_big = lookup_etl

SOURCES := $(sort $(wildcard src/shim/*.c src/core/*.cpp src/pg/*/*.cpp))
OBJS := $(addsuffix .o,$(basename $(SOURCES)))

SCRIPT_PARTS := $(sort $(wildcard sql/extension/*.sql))
DATA_built = $(EXTENSION)--$(EXTVERSION).sql
# The install scripts of released versions, and the update scripts between them.
DATA = $(wildcard sql/versions/*.sql)

# Every test runs in one database, after "setup".
REGRESS = setup $(filter-out setup,$(sort $(basename $(notdir $(wildcard sql/*.sql)))))
REGRESS_OPTS = --encoding=UTF8

WARNINGS = -Wall -Wextra $(if $(WERROR),-Werror)
PG_CPPFLAGS = -Isrc -MMD -MP
SHLIB_LINK = -lstdc++ -ldl $(SANITIZE)
EXTRA_CLEAN = $(OBJS:.o=.d)

PG_CONFIG ?= pg_config
override with_llvm = no
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
include packaging.mk

# The server's headers are system headers, so that warnings are about this project's code.
override CXXFLAGS += -std=c++20 -fno-plt -fno-rtti -fvisibility=hidden -isystem $(includedir_server) $(WARNINGS) $(SANITIZE)
override CFLAGS += -Wno-declaration-after-statement $(if $(WERROR),-Werror) $(SANITIZE)

# Most of the time goes in short loops over a batch.
BATCH_OBJS = $(filter src/core/% src/pg/vector/% src/pg/index/% src/pg/scan/%,$(OBJS))
$(BATCH_OBJS): override CXXFLAGS += -O3 -funroll-loops

$(DATA_built): $(SCRIPT_PARTS)
	cat $^ > $@

# An ereport is a longjmp, which is only sound while no frame has a destructor to run and nothing throws.
# A compiler that saw either would have left one of these symbols in the object.
check-frames: $(OBJS)
	@if nm -A -u $(OBJS) | grep -E '_Unwind_Resume|__cxa_throw|__throw_'; then \
		echo "the code above has destructors or exceptions; see src/pg/support/arena.h"; exit 1; fi
.PHONY: check-frames

-include $(OBJS:.o=.d)
