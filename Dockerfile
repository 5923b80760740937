FROM python:3.12-slim

COPY . /src
RUN pip install --no-cache-dir -c /src/constraints.txt /src \
    && useradd --create-home seealso \
    && install -d -o seealso -m 700 /data

USER seealso
# The downloaded model stays in the volume, beside the store.
ENV SEEALSO_DATA=/data HF_HOME=/data/huggingface
WORKDIR /home/seealso
EXPOSE 8400
CMD ["seealso", "serve", "--host", "0.0.0.0"]
