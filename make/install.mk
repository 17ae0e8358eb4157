# Installation. `sudo make install` may find no Cargo, and then takes what has been built.

.PHONY: install scala

PREFIX ?= /usr/local
STRIPPED ?= -s
TO = $(DESTDIR)$(PREFIX)

# $(call pkg-config-file,NAME,FLAGS)
pkg-config-file = sed 's/@NAME@/$(1)/; s/@LIBS@/$(2)/' packaging/mxnet.pc.in > "$(TO)/lib/pkgconfig/$(1).pc"
COMMA := ,

install: $(if $(shell command -v $(CARGO) || test -f $(SHARED) || echo missing),library)
	install -d "$(TO)/bin" "$(TO)/lib/pkgconfig" "$(TO)/lib/cmake/mxnet"
	install $(STRIPPED) $(LIB_DIR)/im2rec "$(TO)/bin"
	install $(STRIPPED) $(SHARED) "$(TO)/lib"
	install -m 644 $(STATIC) "$(TO)/lib"
	for header in include/*/*.h; do install -D -m 644 $$header "$(TO)/$$header" || exit; done
	install -m 644 packaging/*.cmake "$(TO)/lib/cmake/mxnet"
	$(call pkg-config-file,mxnet,-Wl$(COMMA)-rpath$(COMMA)$${libdir} -lmxnet)
	$(call pkg-config-file,mxnet-static,-l:libmxnet.a -ldl -lm -pthread)

JNA ?= /usr/share/java/jna.jar

scala: target/scala/mxrs.jar

target/scala/mxrs.jar: $(wildcard bindings/scala/src/*.scala)
	$(call need,scalac,Scala and JNA)
	@mkdir -p $(@D)
	scalac -nobootcp -deprecation -feature -Xfatal-warnings -classpath $(JNA) -d $@ $^
