# From the top of the unpacked archive: docker build -f deploy/Dockerfile -t orrery .
FROM eclipse-temurin:17-jdk

COPY bin /opt/orrery/bin
COPY lib /opt/orrery/lib
ENV PATH=/opt/orrery/bin:$PATH ORRERY_DATA_DIR=/var/lib/orrery

# The first run makes the archives that shorten every later start.
RUN orrery --version \
    && useradd --system --uid 7460 orrery \
    && install -d -o orrery -m 0700 /var/lib/orrery

USER 7460
VOLUME /var/lib/orrery
EXPOSE 7460/udp
ENTRYPOINT ["orrery"]
CMD ["agent", "--bind", "eth0"]
